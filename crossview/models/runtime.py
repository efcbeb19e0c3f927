"""Where networks run: compiled by OpenVINO on a CPU, or by torch on a GPU."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, get_args

from numpy.typing import NDArray
from platformdirs import user_cache_path

from crossview.arrays import Floats
from crossview.errors import DeviceError

if TYPE_CHECKING:
    from torch import nn

Device = Literal["auto", "cpu", "cuda"]


class Network(Protocol):
    """A loaded module: arrays in, float32 arrays out, all with the same length, which may be zero."""

    def __call__(self, *arrays: NDArray[Any]) -> tuple[Floats, ...]: ...


class Runtime:
    """Loads networks on one device. `str()` of it names that device.

    Args:
        device: `auto` takes a GPU when there is one. `cuda` raises DeviceError when there is none.
        models_dir: Holds weights and compiled networks. By default, in the user's cache folder.
        threads: The most CPU threads that a network or a decoder may use. By default, every core.
        precise: Compute in 32 bits even where the hardware is faster in 16.
        use_torch: Run the GPU's code on a CPU too. It is slow there, and serves to check that code.
    """

    def __init__(
        self,
        device: Device = "auto",
        models_dir: Path | None = None,
        threads: int | None = None,
        *,
        precise: bool = False,
        use_torch: bool = False,
    ) -> None:
        self.device = _choose(device)
        self.models_dir = Path(models_dir or user_cache_path("crossview") / "models")
        self.threads = threads
        self._precise = precise
        self._use_torch = use_torch or self.device == "cuda"
        self._loaded: dict[tuple[str, str, bool], Network] = {}
        self._gpu_lock = threading.Lock()

    def __str__(self) -> str:
        if self._use_torch:
            from crossview.models.on_torch import describe

            return describe(self.device, self._precise)
        from crossview.models.on_openvino import describe_cpu

        return describe_cpu(self._precise)

    def load(
        self,
        name: str,
        build: Callable[[], "nn.Module"],
        example: tuple[NDArray[Any], ...],
        *,
        key: str,
        precise: bool = False,
        gpu_batch: int = 256,
        any_size: bool = False,
    ) -> Network:
        """Make a module ready to run. It must treat the rows along axis 0 independently.

        Loading the same module again gives the same network, and any thread may call it.

        Args:
            name: Names the compiled files.
            build: Makes the module. A CPU that has compiled it before does not call this or import torch.
                If the module has a method `quantise`, a CPU calls it first, unless it is to be precise.
            example: Inputs, which fix the types and the shapes after axis 0. A CPU takes as many rows
                at a time as these have: one suits a large network, and dozens a tiny one.
            key: Changes whenever the weights or the code do; see `fingerprint`.
            precise: Compute this network in 32 bits.
            gpu_batch: The most rows that a GPU takes at a time.
            any_size: The inputs are images [N, H, W, C] of any size, which the outputs do not depend on.
        """
        precise = precise or self._precise
        if (name, key, precise) in self._loaded:
            return self._loaded[name, key, precise]
        network: Network
        if self._use_torch:
            from crossview.models.on_torch import TorchNetwork

            network = TorchNetwork(
                build(),
                example,
                self.device,
                self._gpu_lock,
                precise=precise,
                batch=gpu_batch,
                record=not any_size,
            )
        else:
            from crossview.models.on_openvino import CompiledNetwork, compile_module

            home = self._compiled_dir() / name
            compiled = compile_module(
                build, example, home, key=key, precise=precise, threads=self.threads, any_size=any_size
            )
            network = CompiledNetwork(compiled, example)
        return self._loaded.setdefault((name, key, precise), network)

    def _compiled_dir(self) -> Path:
        # A folder of models for offline machines is often mounted read-only.
        read_only = self.models_dir.exists() and not os.access(self.models_dir, os.W_OK)
        return (user_cache_path("crossview") if read_only else self.models_dir) / "compiled"


def _choose(device: Device) -> Literal["cpu", "cuda"]:
    if device not in get_args(Device):
        raise DeviceError(f"the device must be one of {', '.join(get_args(Device))}, not {device!r}")
    if device == "cpu":
        return "cpu"
    obstacle = _obstacle_to_cuda()
    if obstacle and device == "cuda":
        raise DeviceError(f"the device is set to cuda, but {obstacle}")
    return "cpu" if obstacle else "cuda"


def _obstacle_to_cuda() -> str | None:
    try:  # Asking the driver first spares a machine with no GPU the import of torch.
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return "no NVIDIA driver is installed"
    import torch

    if not torch.backends.cuda.is_built():  # type: ignore[no-untyped-call]
        return f"torch {torch.__version__} was built without CUDA"
    return None if torch.cuda.is_available() else "torch finds no GPU"
