import asyncio
import io

import pytest

from app.faults import StorageError
from app.settings import Settings
from app.storage import Storage
from crossview.video import inspect
from tests.videos import nobody


@pytest.fixture
def bucket(s3, tmp_path, monkeypatch):
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)
    return Storage(Settings(data_dir=tmp_path, storage_url=f"{s3.new_bucket()}/a/prefix"))


@pytest.fixture(params=["folder", "file URL", "bucket"])
def storage(request, tmp_path):
    if request.param == "bucket":
        return request.getfixturevalue("bucket")
    url = (tmp_path / "with space").as_uri() if request.param == "file URL" else None
    return Storage(Settings(data_dir=tmp_path, storage_url=url), create=True)


def put(storage, key, content, folder):
    (folder / "upload").write_bytes(content)
    storage.put(key, folder / "upload")


def test_a_video_is_stored_read_in_ranges_and_erased_with_its_folder(storage, tmp_path):
    video = nobody(2) + bytes(3 * 2**20)
    for key in ("clips/1/video", "clips/1/preview.mp4", "clips/10/video"):
        put(storage, key, video, tmp_path)
    storage.check()

    async def part():
        return b"".join([chunk async for chunk in storage.stream("clips/1/video", 5, 2**21 + 9)])

    assert asyncio.run(part()) == video[5 : 2**21 + 9]
    with storage.open("clips/1/video") as source:
        assert inspect(source).duration_s == pytest.approx(2)

    for _ in range(2):
        storage.erase("clips/1")
    assert storage.size("clips/10/video") == len(video)
    with pytest.raises(FileNotFoundError):
        storage.size("clips/1/preview.mp4")


def test_a_folder_that_has_gone_is_an_outage_and_not_a_missing_video(tmp_path):
    storage = Storage(Settings(data_dir=tmp_path, storage_url=None), create=True)
    put(storage, "clips/1/video", nobody(), tmp_path)
    with pytest.raises(StorageError), storage.open("clips/1/video") as source:
        (tmp_path / "videos").rename(tmp_path / "away")
        inspect(source)

    with pytest.raises(StorageError):
        storage.erase("clips/1")
    with pytest.raises(StorageError):
        put(storage, "clips/2/video", b"", tmp_path)


def test_an_outage_midway_is_not_taken_for_the_end_of_the_file(bucket, s3, tmp_path):
    put(bucket, "clips/1/video", bytes(3 * 2**20), tmp_path)
    try:
        with pytest.raises(StorageError), bucket.open("clips/1/video") as source:
            source.read(10)
            s3.kill()
            source.seek(-10, io.SEEK_END)
            source.read(10)
        with pytest.raises(StorageError):
            bucket.check()
    finally:
        s3.start()
