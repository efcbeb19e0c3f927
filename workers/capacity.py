"""How many workers suit this machine."""

import os
from functools import partial

from joblib import cpu_count

from app.sandbox import Sandbox
from crossview.models import Device, Runtime

_WORKER_BYTES = 2 * 10**9
# On a GPU, each of a worker's two model processes also holds torch, a CUDA context and its graphs.
_CUDA_WORKER_BYTES, _CUDA_WORKER_GPU_BYTES = 5 * 10**9, 6 * 10**9


def suitable_workers(device: Device, threads: int) -> int:
    """Raises DeviceError if a GPU is asked for and missing."""
    sandbox = Sandbox(partial(Runtime, device))  # finding a GPU imports torch, which the API must not
    try:
        gpu_bytes = sandbox.call(None, _free_gpu_bytes)
    finally:
        sandbox.close()
    memory_bytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return workers_within(cpu_count() // threads, memory_bytes, gpu_bytes)


def workers_within(cores: int, memory_bytes: int, gpu_bytes: int | None) -> int:
    """One for each core, which also feeds a GPU with frames, unless either memory holds fewer."""
    if gpu_bytes is None:
        return max(min(cores, memory_bytes // _WORKER_BYTES), 1)
    return max(min(cores, memory_bytes // _CUDA_WORKER_BYTES, gpu_bytes // _CUDA_WORKER_GPU_BYTES), 1)


def _free_gpu_bytes(runtime: Runtime) -> int | None:
    if runtime.device != "cuda":
        return None
    import torch

    return torch.cuda.mem_get_info()[0]
