"""The page at `/`. It is the files in `static/`, and uses the same API as any other client."""
