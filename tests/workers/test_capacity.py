import pytest

from workers.capacity import suitable_workers, workers_within

GB = 10**9


@pytest.mark.parametrize(
    ("cores", "memory_gb", "gpu_gb", "workers"),
    [
        (8, 32, None, 8),
        (64, 16, None, 8),
        (0, 1, None, 1),
        (16, 128, 80, 13),
        (16, 128, 8, 1),
        (16, 16, 80, 3),
    ],
)
def test_workers_fill_the_cores_as_far_as_both_memories_allow(cores, memory_gb, gpu_gb, workers):
    assert workers_within(cores, memory_gb * GB, gpu_gb and gpu_gb * GB) == workers


def test_a_worker_that_takes_every_core_is_alone():
    assert suitable_workers("cpu", threads=10**6) == 1
