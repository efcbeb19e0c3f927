"""The durable log of what happened, for other systems to follow."""
