"""One person in one clip: stored, found by scene and time, and cached for matching."""
