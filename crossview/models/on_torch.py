"""Running a torch module on a GPU: in batches, in half precision, replayed as CUDA graphs."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from crossview.arrays import Floats
from crossview.errors import DeviceError

_Forward = Callable[[Sequence[Tensor]], Sequence[Tensor]]


def describe(device: str, precise: bool) -> str:
    hardware = f"{torch.cuda.get_device_name()}, " if device == "cuda" else ""
    return f"{device} ({hardware}torch, {'f32' if precise else 'f16'})"


class TorchNetwork:
    """Feeds rows to a module in batches, which it halves for good when the device runs out of memory."""

    def __init__(
        self,
        module: nn.Module,
        example: tuple[NDArray[Any], ...],
        device: str,
        lock: threading.Lock,
        *,
        precise: bool,
        batch: int,
        record: bool,
    ) -> None:
        self.batch = batch
        self._device = device
        self._record = record and device == "cuda"
        self._dtype = torch.float32 if precise else torch.float16
        self._module = module.eval().to(device, self._dtype)
        for layer in self._module.modules():
            if isinstance(layer, nn.Conv2d):
                layer.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._graphs: dict[int, _Graph] = {}
        self._lock = lock  # one for the whole device, since two graphs cannot be recorded at once
        with lock:
            self._tails = [result.shape[1:] for result in self._run_some([array[:1] for array in example])]

    def __call__(self, *arrays: NDArray[Any]) -> tuple[Floats, ...]:
        length, done = len(arrays[0]), 0
        results = tuple(np.empty((length, *tail), np.float32) for tail in self._tails)
        with self._lock:
            while done < length:
                parts = self._run_some([array[done:] for array in arrays])
                rows = slice(done, done + len(parts[0]))
                for result, part in zip(results, parts, strict=True):
                    torch.from_numpy(result[rows]).copy_(part)
                done = rows.stop
        return results

    @torch.no_grad()
    def _run_some(self, arrays: Sequence[NDArray[Any]]) -> Sequence[Tensor]:
        """The results, still on the device, for as many of the first rows as fit in it."""
        while True:
            rows = min(self.batch, len(arrays[0]))
            try:
                # torch takes neither read-only arrays nor negative strides.
                tensors = [
                    torch.from_numpy(np.require(array[:rows], requirements=["C", "W"])) for array in arrays
                ]
                return self._runner(tensors)(tensors)
            except torch.OutOfMemoryError as error:
                if rows == 1:
                    raise DeviceError(f"{self._device} has too little free memory for the network") from error
            self.batch = rows // 2
            self._graphs.clear()
            torch.cuda.empty_cache()

    def _runner(self, tensors: Sequence[Tensor]) -> _Forward:
        if not self._record:
            return self._forward
        # A graph has one size. Powers of two keep graphs few and waste under half of a last batch.
        size = min(1 << (len(tensors[0]) - 1).bit_length(), self.batch)
        if size not in self._graphs:
            self._graphs[size] = _Graph(self._forward, tensors, size)
        return self._graphs[size]

    def _forward(self, tensors: Sequence[Tensor]) -> Sequence[Tensor]:
        inputs = [x.to(self._device, self._dtype if x.is_floating_point() else x.dtype) for x in tensors]
        outputs = self._module(*inputs)
        return [output.float() for output in ([outputs] if isinstance(outputs, Tensor) else outputs)]


class _Graph:
    """A forward pass recorded once, so that running it costs one launch and not one for each layer."""

    def __init__(self, forward: _Forward, like: Sequence[Tensor], size: int) -> None:
        self._inputs = [torch.zeros(size, *x.shape[1:], dtype=x.dtype, device="cuda") for x in like]
        forward(self._inputs)  # libraries set themselves up on first use, which cannot be recorded
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, capture_error_mode="thread_local"):
            self._outputs = forward(self._inputs)

    def __call__(self, tensors: Sequence[Tensor]) -> Sequence[Tensor]:
        rows = len(tensors[0])
        for recorded, tensor in zip(self._inputs, tensors, strict=True):
            recorded[:rows].copy_(tensor)
        self._graph.replay()
        return [output[:rows] for output in self._outputs]
