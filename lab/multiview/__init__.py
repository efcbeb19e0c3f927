"""Benchmarks of pose from several views, on a rendered rig and on real footage."""
