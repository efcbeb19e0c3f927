"""The networks whose weights come with the package."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from crossview.models import Network, Runtime, fingerprint

if TYPE_CHECKING:
    from torch import nn

WEIGHTS_DIR = Path(__file__).parents[1] / "weights"


def load_shipped(
    runtime: Runtime,
    name: str,
    make: Callable[[], "nn.Module"],
    example: tuple[NDArray[Any], ...],
    gpu_batch: int,
) -> Network:
    """The module that `make` gives, with the weights of that name."""
    weights = WEIGHTS_DIR / f"{name}.safetensors"

    def build() -> "nn.Module":
        from safetensors.torch import load_file

        module = make()
        module.load_state_dict(load_file(weights))
        return module

    key = fingerprint(weights, *sorted(WEIGHTS_DIR.parent.glob("*/*_module.py")))
    return runtime.load(name, build, example, key=key, gpu_batch=gpu_batch)
