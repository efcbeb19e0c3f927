"""Training the two small networks of the tracker on rendered crowds."""
