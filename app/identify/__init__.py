"""Queries and their stored answers."""
