import hashlib
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from crossview.errors import ModelError
from crossview.models.weights import Weights, fingerprint

HASH = hashlib.sha256(b"weights").hexdigest()


def serving(content, calls=None):
    def download(folder):
        (calls if calls is not None else []).append(folder)
        time.sleep(0.05)
        (folder / "part").write_bytes(content)
        return folder / "part"

    return download


def unreachable(folder):
    (folder / "part").write_bytes(b"wei")
    raise ConnectionError("no route")


def test_many_callers_share_one_download(tmp_path):
    calls = []
    weights = Weights("model/weights.bin", HASH, serving(b"weights", calls))
    with ThreadPoolExecutor(4) as pool:
        paths = set(pool.map(weights.fetch, [tmp_path] * 4))
    assert len(calls) == 1
    assert [path.read_bytes() for path in paths] == [b"weights"]


@pytest.mark.parametrize(
    ("download", "cause"), [(serving(b"other"), "wrong hash"), (unreachable, "no route.*copy the file to")]
)
def test_a_failed_download_names_its_cause_and_leaves_nothing(tmp_path, download, cause):
    with pytest.raises(ModelError, match=cause):
        Weights("weights.bin", HASH, download).fetch(tmp_path)
    assert [path for path in tmp_path.iterdir() if path.suffix != ".lock"] == []


def test_a_file_copied_in_needs_no_network_but_is_checked(tmp_path):
    weights, path = Weights("weights.bin", HASH, unreachable), tmp_path / "weights.bin"
    path.write_bytes(b"weights")
    assert weights.fetch(tmp_path) == path
    key = fingerprint(path)
    path.write_bytes(b"weight")
    assert fingerprint(path) != key
    with pytest.raises(ModelError, match="damaged"):
        weights.fetch(tmp_path)
