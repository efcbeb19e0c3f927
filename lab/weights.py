"""Writing trained networks in the form that the package ships."""

from pathlib import Path

from safetensors.torch import save_file
from torch import nn


def save_weights(module: nn.Module, path: Path) -> None:
    """Write a module's state in half precision."""
    state = {
        name: value.half() if value.is_floating_point() else value
        for name, value in module.state_dict().items()
    }
    save_file({name: value.cpu().contiguous() for name, value in state.items()}, path)
