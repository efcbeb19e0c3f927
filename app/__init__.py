"""The HTTP service: routes, tables and storage."""
