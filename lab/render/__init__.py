"""Synthetic video of people, with exact ground truth."""
