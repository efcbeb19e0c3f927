"""An identification as one HTML file that needs no service, and the excerpts of video in it."""
