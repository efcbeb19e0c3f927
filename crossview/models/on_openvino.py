"""Running a torch module on a CPU, compiled by OpenVINO and kept on disk."""

import hashlib
import os
import sys
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from crossview.arrays import Floats

# OpenVINO reports its use to its maker when imported, unless its telemetry package cannot be.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino as ov  # noqa: E402

if TYPE_CHECKING:
    from torch import nn


def describe_cpu(precise: bool) -> str:
    core = ov.Core()
    kind = "f32" if precise else core.get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name()
    name = core.get_property("CPU", "FULL_DEVICE_NAME").strip()
    return f"cpu ({name}, OpenVINO, {kind}{'' if precise else ' and int8'})"


def compile_module(
    build: Callable[[], "nn.Module"],
    example: tuple[NDArray[Any], ...],
    home: Path,
    *,
    key: str,
    precise: bool,
    threads: int | None,
    any_size: bool,
) -> ov.CompiledModel:
    """Compile a module for the example's shapes, reusing whatever an earlier start left under `home`."""
    shapes = [(len(x), -1, -1, x.shape[3]) if any_size else x.shape for x in example]
    identity = repr([key, precise, ov.get_version(), shapes, [array.dtype.name for array in example]])
    folder = home / hashlib.sha256(identity.encode()).hexdigest()[:16]
    settings = {
        "CACHE_DIR": str(folder),
        "PERFORMANCE_HINT": "THROUGHPUT",
        "INFERENCE_NUM_THREADS": threads or 0,
        "ENABLE_CPU_PINNING": False,  # or every worker process would pin itself to the first core
    } | ({"INFERENCE_PRECISION_HINT": "f32"} if precise else {})
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            with TemporaryDirectory(dir=home) as scratch:
                converted = Path(scratch, "converted")
                ov.save_model(
                    _convert(build(), example, shapes, precise),
                    converted / "network.xml",
                    compress_to_fp16=False,
                )
                converted.rename(folder)
        return ov.Core().compile_model(folder / "network.xml", "CPU", settings)


def _convert(
    module: "nn.Module", example: tuple[NDArray[Any], ...], shapes: list[tuple[int, ...]], precise: bool
) -> ov.Model:
    import torch

    if not precise and (quantise := getattr(module, "quantise", None)):
        quantise()
    with torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # tracing warns that it fixes the shapes, which is the intent
        inputs = tuple(torch.tensor(array) for array in example)
        traced = torch.jit.trace(module.eval(), inputs, check_trace=False)  # type: ignore[no-untyped-call]
        return ov.convert_model(traced, example_input=inputs, input=shapes)


class CompiledNetwork:
    """Feeds rows to a compiled model in batches of its fixed size, one batch to each CPU stream."""

    def __init__(self, compiled: ov.CompiledModel, example: tuple[NDArray[Any], ...]) -> None:
        streams = compiled.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS")
        self._requests = [compiled.create_infer_request() for _ in range(streams)]
        self._batch = len(example[0])
        self._tails = [output.shape[1:] for output in self._requests[0].infer(example).values()]
        self._lock = threading.Lock()

    def __call__(self, *arrays: NDArray[Any]) -> tuple[Floats, ...]:
        length, streams = len(arrays[0]), len(self._requests)
        results = tuple(np.empty((length, *tail), np.float32) for tail in self._tails)
        batches = [slice(start, start + self._batch) for start in range(0, length, self._batch)]
        with self._lock:
            for first in range(0, len(batches), streams):
                running = list(zip(self._requests, batches[first : first + streams], strict=False))
                for request, rows in running:
                    for tensor, array in zip(request.input_tensors, arrays, strict=True):
                        tensor.shape = [self._batch, *array.shape[1:]]
                        tensor.data[: len(array[rows])] = array[rows]
                    if len(running) == 1:
                        request.infer(share_outputs=True)  # on this thread, which saves two switches
                    else:
                        request.start_async()
                for request, rows in running:
                    request.wait()
                    for tensor, result in zip(request.output_tensors, results, strict=True):
                        result[rows] = tensor.data[: len(result[rows])]
        return results
