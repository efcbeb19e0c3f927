"""Reviewers' verdicts on pairs of tracks, and the pairs that wait for one."""
