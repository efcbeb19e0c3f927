"""API keys, what they allow, and the browser sessions that stand in for them."""
