"""The networks whose weights come with the package."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from numpy.typing import NDArray

from crossview.models import Network, Runtime, fingerprint

if TYPE_CHECKING:
    from torch import nn

WEIGHTS_DIR = Path(__file__).parents[1] / "weights"

_Module = TypeVar("_Module", bound="nn.Module")


def trained(module: _Module, name: str) -> _Module:
    """The module, given the weights of that name."""
    from safetensors.torch import load_file

    module.load_state_dict(load_file(WEIGHTS_DIR / f"{name}.safetensors"))
    return module


def load_shipped(
    runtime: Runtime,
    name: str,
    build: Callable[[], "nn.Module"],
    example: tuple[NDArray[Any], ...],
    gpu_batch: int,
) -> Network:
    """The module that `build` makes of `trained` ones. It is compiled again if any weights or code change."""
    sources = [*WEIGHTS_DIR.glob("*.safetensors"), *WEIGHTS_DIR.parent.glob("*/*_module.py")]
    return runtime.load(name, build, example, key=fingerprint(*sorted(sources)), gpu_batch=gpu_batch)
