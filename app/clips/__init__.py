"""Uploaded videos: taking them in, reading them back and erasing them."""
