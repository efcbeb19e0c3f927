"""Tracks of one scene that are judged to be the same individual."""
