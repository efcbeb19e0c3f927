"""Finding the cameras' clock offsets from what they saw and heard."""
