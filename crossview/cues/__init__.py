"""Motion and appearance features."""
