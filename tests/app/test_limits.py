import resource

import pytest

from tests.running import problem
from tests.videos import nobody


@pytest.fixture(scope="module")
def strict(start):
    limits = {"max_upload_bytes": "20kB", "max_duration_s": 5, "max_side_px": 200, "max_queued_clips": 2}
    with start(workers=0, max_requests_per_s=3, **limits) as running:
        yield running


def refusal(running, video, status):
    return problem(running.send("/clips", video, running.key("upload"), scene="s", camera="a"), status)


def test_a_video_beyond_a_limit_is_refused_with_that_limit(strict):
    assert "20.0KB" in refusal(strict, bytes(20_001), 413)
    assert "lasts 6 s, and the limit is 5 s" in refusal(strict, nobody(6), 422)
    assert "208x64, and the limit is 200 px" in refusal(strict, nobody(1, (208, 64)), 422)


def test_the_size_limit_holds_for_a_body_of_unknown_length(strict):
    chunks = iter([b'--x\r\nContent-Disposition: form-data; name="file"\r\n\r\n', bytes(30_000)])
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    problem(strict.http.post("/clips", content=chunks, headers=headers), 413)


def test_a_json_body_is_small(strict):
    problem(strict.http.put("/scenes/s", json={"method": "x" * 2**20}), 413)


def test_a_full_queue_refuses_new_clips_but_knows_old_ones(strict):
    video = nobody()
    first, second = strict.upload(video, "s"), strict.upload(nobody(), "s")

    assert "queue is full" in refusal(strict, nobody(), 429)
    assert strict.upload(video, "s")["id"] == first["id"]
    strict.http.delete(f"/clips/{second['id']}")
    assert strict.upload(nobody(), "s")["status"] == "queued"


def test_one_key_over_the_rate_does_not_stop_another(strict):
    hasty, calm = strict.key("read"), strict.key("read")
    replies = (strict.http.get("/session", headers=hasty) for _ in range(10_000))
    count, refused = next((count, reply) for count, reply in enumerate(replies) if reply.is_error)

    assert count >= 30
    assert "3 requests a second" in problem(refused, 429)
    assert int(refused.headers["retry-after"]) >= 1
    assert strict.http.get("/session", headers=calm).is_success


def test_a_nearly_full_disk_refuses_uploads_and_still_deletes(start):
    with start(workers=0, min_free_bytes="1EB") as running:
        assert "disk is full" in refusal(running, nobody(), 507)
        assert running.http.put("/scenes/s", json={}).is_success
        assert running.http.delete("/scenes/s").is_success


def test_a_write_that_fails_midway_leaves_no_half_clip(start):
    with start(workers=0) as running:
        video, before = nobody(), resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.prlimit(running.server.process.pid, resource.RLIMIT_FSIZE, (10**7, before[1]))

        assert "disk is full" in refusal(running, video + bytes(10**7), 507)
        assert running.get("/clips")["items"] == []
        assert list((running.inside.settings.data_dir / "incoming").iterdir()) == []
        assert running.upload(video, "s")["status"] == "queued"
