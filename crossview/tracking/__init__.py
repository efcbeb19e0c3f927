"""Frames to one person's crops over time."""
