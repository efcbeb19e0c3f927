"""Whether the service and its workers are alive."""
