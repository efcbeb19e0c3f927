"""Signed HTTP calls that carry the event log to receivers on hosts that the operator lists."""
