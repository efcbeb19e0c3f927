import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch import nn

from crossview.errors import DeviceError
from crossview.models import Runtime

EXAMPLE = (np.zeros((4, 3), np.float32), np.zeros(4, np.uint8))
NEEDS_GPU = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")]


class Scaled(nn.Module):
    def __init__(self, most_rows=1000):
        super().__init__()
        self.most_rows = most_rows
        self.scale = nn.Parameter(torch.tensor([1.0, 2.0, 3.0]))

    def forward(self, values, counts):
        if len(values) > self.most_rows:
            raise torch.OutOfMemoryError
        return values * self.scale, values.sum(1) + counts


@pytest.fixture(params=["openvino", "one thread", "torch", pytest.param("cuda", marks=NEEDS_GPU)])
def runtime(request, tmp_path):
    device, threads = "cuda" if request.param == "cuda" else "cpu", 1 if request.param == "one thread" else 2
    return Runtime(device, tmp_path, threads, use_torch=request.param == "torch")


def check(network, length):
    values = np.arange(3 * length, dtype=np.float32).reshape(length, 3)[::-1] % 17
    counts = np.arange(length, dtype=np.uint8)
    scaled, sums = network(values, counts)
    assert scaled.dtype == sums.dtype == np.float32
    np.testing.assert_array_equal(scaled, values * [1, 2, 3])
    np.testing.assert_array_equal(sums, values.sum(1) + counts)


def test_a_network_takes_any_number_of_rows_from_any_thread(runtime):
    network = runtime.load("scaled", Scaled, EXAMPLE, key="1", gpu_batch=8)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda length: check(network, length), [0, 1, 4, 7, 30, 3, 21]))


def test_a_network_for_images_takes_them_at_any_size(runtime):
    class Brightest(Scaled):
        def forward(self, images):
            return (images * self.scale).amax((1, 2))

    network = runtime.load(
        "brightest", Brightest, (np.zeros((1, 4, 6, 3), np.uint8),), key="1", any_size=True
    )
    for height in (2, 9):
        images = np.random.default_rng(0).integers(0, 50, (3, height, 5, 3), np.uint8)
        np.testing.assert_array_equal(network(images)[0], images.max((1, 2)) * [1, 2, 3])


def test_a_module_loaded_twice_is_held_once(runtime):
    first, again, other = (runtime.load("scaled", Scaled, EXAMPLE, key=key) for key in "aab")
    assert first is again
    assert first is not other


def test_the_device_is_named(runtime):
    assert str(runtime).startswith(runtime.device)


def test_a_module_is_built_once_for_each_key(tmp_path):
    built = []

    def load(key):
        Runtime("cpu", tmp_path).load("scaled", lambda: built.append(key) or Scaled(), EXAMPLE, key=key)

    for key in "aaba":
        load(key)
    assert built == ["a", "b"]


def test_only_a_cpu_that_need_not_be_precise_quantises(tmp_path):
    class Marked(Scaled):
        def quantise(self):
            self.scale.data.zero_()

    def quantised(**options):
        network = Runtime("cpu", tmp_path, **options).load("marked", Marked, EXAMPLE, key="1")
        return not network(*map(np.ones_like, EXAMPLE))[0].any()

    assert quantised()
    assert not quantised(precise=True)
    assert not quantised(use_torch=True)


def test_a_warm_start_imports_neither_torch_nor_telemetry(tmp_path):
    Runtime("cpu", tmp_path).load("scaled", Scaled, EXAMPLE, key="1")
    script = """
import sys, numpy as np
from crossview.models import Runtime
example = np.ones((4, 3), np.float32), np.ones(4, np.uint8)
print(Runtime("cpu", sys.argv[1]).load("scaled", None, example, key="1")(*example)[1].sum())
print("torch" in sys.modules, sys.modules["openvino_telemetry"])
"""
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    assert printed.split() == ["16.0", "False", "None"]


def test_batches_halve_until_they_fit_in_memory():
    network = Runtime("cpu", use_torch=True).load("scaled", lambda: Scaled(5), EXAMPLE, key="1")
    check(network, 30)
    assert network.batch == 3


def test_a_device_too_small_for_one_row_is_an_error():
    with pytest.raises(DeviceError, match="too little free memory"):
        Runtime("cpu", use_torch=True).load("scaled", lambda: Scaled(0), EXAMPLE, key="1")


def test_a_missing_gpu_is_an_error_only_when_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert Runtime("auto").device == "cpu"
    with pytest.raises(DeviceError, match="set to cuda, but"):
        Runtime("cuda")
    with pytest.raises(DeviceError, match="auto, cpu, cuda"):
        Runtime("gpu")
