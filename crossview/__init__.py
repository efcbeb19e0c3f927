"""Cross-view person identification as a library."""
