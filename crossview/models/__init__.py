"""Fetching weights, and running a torch module on the best device."""

from crossview.models.runtime import Device, Network, Runtime
from crossview.models.weights import fingerprint

__all__ = ["Device", "Network", "Runtime", "fingerprint"]
