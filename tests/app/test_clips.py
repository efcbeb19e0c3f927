import hashlib
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from app.clips.video import byte_range
from app.problems import Problem
from app.tables import Clip, Erasure
from lab.servers import wait_until
from tests.running import at, problem
from tests.videos import nobody


def spooled(running):
    return list((running.inside.settings.data_dir / "incoming").iterdir())


def test_an_upload_is_stored_and_queued(api, scene):
    video = nobody(2, (96, 64))
    reply = api.send("/clips", video, scene=scene, camera="north", start="2026-05-01T14:00:00.25+02:00")

    assert reply.status_code == 202
    clip = api.get(reply.headers["location"])
    assert clip == reply.json()
    assert (clip["status"], clip["progress"], clip["error"], clip["tracks"]) == ("queued", 0, None, [])
    assert (clip["start"], clip["start_source"]) == ("2026-05-01T12:00:00.250000Z", "caller")
    assert (clip["width"], clip["height"], clip["duration_s"]) == (96, 64, pytest.approx(2))
    assert clip["sha256"] == hashlib.sha256(video).hexdigest()
    assert api.inside.storage.size(f"clips/{clip['id']}/video") == len(video)
    assert api.get(f"/scenes/{scene}")["status"] == "processing"
    assert spooled(api) == []


def test_the_same_bytes_scene_and_camera_give_one_clip_even_at_once(api, scene):
    video = nobody()
    with ThreadPoolExecutor(6) as pool:
        ids = {clip["id"] for clip in pool.map(lambda _: api.upload(video, scene), range(6))}

    assert len(ids) == 1
    assert api.upload(video, scene, "b")["id"] not in ids
    assert len(api.get("/clips", scene=scene)["items"]) == 2
    with api.inside.db.read() as session:  # the losers' copies are due to go, and the winner's is not
        marks = session.scalars(sa.select(Erasure)).all()
        assert all(mark.due_at < session.get(Clip, *ids).created_at + 60 for mark in marks)
        assert f"clips/{ids.pop()}" not in {mark.folder for mark in marks}


@pytest.mark.parametrize(
    ("video", "cause"),
    [
        (b"", "empty"),
        (b"some text\n" * 500, "not a video"),
        (nobody(3)[:-700], "cut off"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n", "cannot be used"),
    ],
    ids=["empty", "text", "cut off", "playlist"],
)
def test_a_bad_file_is_refused_with_its_cause_and_leaves_nothing(api, scene, video, cause):
    detail = problem(api.send("/clips", video, scene=scene, camera="a"), 422)

    assert cause in detail
    assert str(api.server.folder) not in detail
    assert api.http.get(f"/scenes/{scene}").status_code == 404
    assert spooled(api) == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"start": "2026-05-01T12:00:00"}, "start: Input should have timezone"),
        ({"start": "9999-12-31T23:59:59-10:00"}, "start: must lie between"),
        ({"framing": "close"}, "framing"),
        ({"camera": ""}, "camera: Field required"),
        ({"camera": "a\0b"}, "camera: must not hold control characters"),
        ({"scene": "a/b"}, "scene: must not hold '/'"),
        ({"scene": ".."}, "scene"),
        ({"strat": at(0)}, "strat: Extra inputs"),
    ],
)
def test_a_bad_field_is_named(api, scene, change, cause):
    assert cause in problem(api.send("/clips", nobody(), **{"scene": scene, "camera": "a"} | change), 422)


def test_a_bad_form_is_refused(api, scene):
    form, multipart = {"scene": scene, "camera": "a"}, {"Content-Type": "multipart/form-data; boundary=x"}
    opening = b'--x\r\nContent-Disposition: form-data; name="file"; filename="v"\r\n\r\n'

    assert "file" in problem(api.http.post("/clips", data=form), 422)
    assert "form" in problem(api.http.post("/clips", json=form), 415)
    assert "malformed" in problem(api.http.post("/clips", content=b"--x\r\n: ?\r\n", headers=multipart), 400)
    assert "cut off" in problem(api.http.post("/clips", content=opening + nobody(), headers=multipart), 400)
    assert "one file" in problem(api.http.post("/clips", data=form, files=[("file", nobody())] * 2), 422)
    assert "`file`" in problem(api.http.post("/clips", data=form, files={"video": bytes(10**5)}), 413)
    assert spooled(api) == []


def start_upload(running, size, key):
    """A connection that has sent an upload's headers and none of its body."""
    connection = socket.create_connection(("127.0.0.1", running.server.port), timeout=60)
    connection.sendall(
        f"POST /clips HTTP/1.1\r\nHost: localhost\r\nAuthorization: {key}\r\nContent-Length: {size}\r\n"
        "Content-Type: multipart/form-data; boundary=x\r\n\r\n".encode()
    )
    return connection


def test_the_key_and_the_size_are_checked_before_the_body_is_read(api):
    admin, reader = api.http.headers["authorization"], api.key("read")["Authorization"]
    for key, size, status in [("Bearer no", 10**6, 401), (reader, 10**6, 403), (admin, 17 * 10**9, 413)]:
        with start_upload(api, size, key) as connection:
            assert connection.recv(12) == f"HTTP/1.1 {status}".encode()


def test_a_dropped_upload_leaves_nothing(api):
    with start_upload(api, 10**6, api.http.headers["authorization"]) as connection:
        connection.sendall(b'--x\r\nContent-Disposition: form-data; name="file"\r\n\r\n' + bytes(1000))
        wait_until(lambda: spooled(api), 60)
    wait_until(lambda: not spooled(api), 60)


def test_names_stay_text(api, scene):
    camera = "<b>é</b> 'x' %_ ?#"
    files = {"file": ("..\\..\\up/=a\u202eb.mp4", nobody())}
    clip = api.http.post("/clips", data={"scene": scene, "camera": camera}, files=files).json()

    assert (clip["camera"], clip["filename"]) == (camera, "=ab.mp4")
    assert [each["id"] for each in api.items("/clips", scene=scene, camera=camera)] == [clip["id"]]


def test_lists_come_in_pages_in_either_order(api, scene):
    ids = [api.upload(nobody(), scene, "ab"[number % 2])["id"] for number in range(5)]
    first = api.get("/clips", scene=scene, limit=2)

    assert [clip["id"] for clip in first["items"]] == ids[:2]
    assert [clip["id"] for clip in api.items(first["next"])] == ids[2:]
    assert [clip["id"] for clip in api.items("/clips", scene=scene, limit=2, order="newest")] == ids[::-1]
    assert [clip["id"] for clip in api.items("/clips", scene=scene, camera="b")] == ids[1::2]
    assert api.get("/clips", scene=scene, status="ready") == {"items": [], "next": None}


@pytest.mark.parametrize(
    "path", ["/clips/x", "/clips/x/video", "/tracks/x", "/scenes/x", "/identifications/x"]
)
def test_an_unknown_id_is_a_problem(api, path):
    assert "no such" in problem(api.http.get(path), 404)


def test_the_video_plays_in_ranges(live, scene):
    path = f"/clips/{live.upload(nobody(), scene, framing='person')['id']}/video"
    whole = live.http.get(path)
    part = live.http.get(path, headers={"Range": "bytes=10-19"})

    assert (whole.status_code, whole.headers["content-type"]) == (200, "video/mp4")
    assert b"avc1" in whole.content
    assert (part.status_code, part.content) == (206, whole.content[10:20])
    assert part.headers["content-range"] == f"bytes 10-19/{len(whole.content)}"
    short = live.http.get(path, params={"part_bytes": 10}, headers={"Range": "bytes=10-"})
    assert (short.content, short.headers["content-range"]) == (part.content, part.headers["content-range"])
    problem(live.http.get(path, headers={"Range": f"bytes={len(whole.content)}-"}), 416)


@pytest.mark.parametrize(
    ("header", "wanted"),
    [
        ("bytes=0-", (0, 100)),
        ("bytes=5-5", (5, 6)),
        ("bytes=90-500", (90, 100)),
        ("bytes=-30", (70, 100)),
        ("bytes=-500", (0, 100)),
        ("bytes=0-1,5-6", None),
        ("bytes=-", None),
        ("", None),
    ],
)
def test_ranges(header, wanted):
    assert byte_range(header, 100) == wanted


@pytest.mark.parametrize("header", ["bytes=100-", "bytes=9-3", "bytes=-0"])
def test_ranges_outside_the_video(header):
    with pytest.raises(Problem, match="416"):
        byte_range(header, 100)
