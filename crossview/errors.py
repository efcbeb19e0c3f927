"""The failures that the library explains to its caller. Each message names the cause."""


class VideoError(ValueError):
    """The file cannot be analysed, and trying again will not help."""


class DeviceError(RuntimeError):
    """The device that was asked for is missing or too small."""


class ModelError(RuntimeError):
    """A model's weights could not be had, or are not the expected ones."""
