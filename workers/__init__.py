"""Durable workflows: load by id, call `crossview`, save."""
