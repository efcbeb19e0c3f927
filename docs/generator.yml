# For openapi-python-client, which skips a body whose type it does not know.
content_type_overrides:
  video/mp4: application/octet-stream
  application/offset+octet-stream: application/octet-stream
