"""Rendering, training and benchmarks. Not part of the wheel."""
