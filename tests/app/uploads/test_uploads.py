import hashlib
import io
import socket
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from tusclient.client import TusClient

from app.tables import Erasure
from app.uploads.service import PART_BYTES
from app.uploads.tables import Upload, UploadPart
from lab.servers import wait_until
from tests.padding import padded
from tests.running import at, problem
from tests.videos import nobody

TUS = {"Tus-Resumable": "1.0.0"}
BYTES = {"Content-Type": "application/offset+octet-stream"}


def create(running, length, headers=None, **fields):
    metadata = ",".join(f"{name} {b64encode(value.encode()).decode()}" for name, value in fields.items())
    own = {"Upload-Length": str(length), "Upload-Metadata": metadata.strip()}
    return running.http.post("/uploads", headers=TUS | own | (headers or {}))


def begin(running, video, scene):
    return create(running, len(video), scene=scene, camera="a").raise_for_status().headers["location"]


def patch(running, url, offset, content, headers=None):
    own = {"Upload-Offset": str(offset)}
    return running.http.patch(url, content=content, headers=TUS | BYTES | own | (headers or {}))


def offset_of(running, url):
    return int(running.http.head(url, headers=TUS).raise_for_status().headers["upload-offset"])


def digest_of(running, url):
    return running.get(f"/clips/{running.get(url)['clip_id']}")["sha256"]


def stored_parts(running, url):
    with running.inside.db.read() as session:
        return list(session.scalars(sa.select(UploadPart.key).filter_by(upload_id=url.rpartition("/")[2])))


def await_erasure(running, keys):
    def gone(key):
        try:
            running.inside.storage.size(key)
        except FileNotFoundError:
            return True

    assert keys
    wait_until(lambda: all(map(gone, keys)), 60)


def test_a_real_client_stops_and_another_resumes(live, scene):
    video = padded(nobody(), 50_000)
    client = TusClient(f"{live.server.url}/uploads", {"Authorization": f"Bearer {live.server.key}"})
    fields = {"scene": scene, "camera": "nörd", "start": at(5), "filename": "x/day 1.mp4", "filetype": "mp4"}
    first = client.uploader(file_stream=io.BytesIO(video), chunk_size=9_000, metadata=fields)
    first.upload(stop_at=18_000)
    keys = stored_parts(live, first.url)
    assert live.get(first.url)["clip_id"] is None

    second = client.uploader(file_stream=io.BytesIO(video), chunk_size=9_000, url=first.url)
    assert second.offset == 18_000
    second.upload()
    clip = live.finished(f"/clips/{live.get(first.url)['clip_id']}")
    assert (clip["status"], clip["camera"], clip["filename"]) == ("ready", "nörd", "day 1.mp4")
    assert (clip["start"], clip["sha256"]) == ("2026-05-01T12:00:05Z", hashlib.sha256(video).hexdigest())
    assert live.upload(video, scene, "nörd")["id"] == clip["id"]
    await_erasure(live, keys)


def test_what_came_before_a_drop_is_kept(api, scene):
    video, sent = padded(nobody(), PART_BYTES + 3_000_000), PART_BYTES + 2_000_000
    url = begin(api, video, scene)
    headers = TUS | BYTES | {"Host": "x", "Upload-Offset": 0, "Content-Length": len(video)}
    lines = [f"{name}: {value}\r\n" for name, value in headers.items()]
    with socket.create_connection(("127.0.0.1", api.server.port)) as link:
        link.sendall(f"PATCH {url} HTTP/1.1\r\nAuthorization: Bearer {api.server.key}\r\n".encode())
        link.sendall("".join([*lines, "\r\n"]).encode() + video[:sent])
    wait_until(lambda: len(stored_parts(api, url)) == 2, 60)
    offset = offset_of(api, url)
    assert PART_BYTES < offset <= sent
    assert patch(api, url, offset, video[offset:]).headers["upload-offset"] == str(len(video))
    assert digest_of(api, url) == hashlib.sha256(video).hexdigest()


def test_another_api_process_takes_the_next_bytes(api, start, scene):
    video = nobody()
    url = begin(api, video, scene)
    patch(api, url, 0, video[:100]).raise_for_status()
    same = {name: value for name, value in api.server.environment.items() if name.startswith("CROSSVIEW_")}
    with start(workers=0, environment=same) as other:
        owner = {"Authorization": f"Bearer {api.server.key}"}
        patch(other, url, 100, video[100:], owner).raise_for_status()
    assert digest_of(api, url) == hashlib.sha256(video).hexdigest()


def test_of_racing_requests_one_wins_and_one_clip_is_made(api, scene):
    video = padded(nobody(), 20_000)
    url = begin(api, video, scene)
    with ThreadPoolExecutor(4) as pool:
        for offset in (0, 10_000):
            same = [(api, url, offset, video[offset : offset + 10_000])] * 4
            statuses = sorted(reply.status_code for reply in pool.map(lambda call: patch(*call), same))
            assert statuses[0] == 204
            assert set(statuses[1:]) <= {409, 423}
    assert patch(api, url, len(video), b"").status_code == 204
    assert [clip["sha256"] for clip in api.items("/clips", scene=scene)] == [
        hashlib.sha256(video).hexdigest()
    ]


def test_a_completion_that_fails_can_be_tried_again(start, scene):
    video = nobody()
    with start(workers=0, max_queued_clips=1) as running:
        url = begin(running, video, scene)
        patch(running, url, 0, video[:100]).raise_for_status()
        in_the_way = running.upload(nobody(), scene)
        assert "queue is full" in problem(patch(running, url, 100, video[100:]), 429)
        problem(create(running, 10, scene=scene, camera="a"), 429)
        running.http.delete(f"/clips/{in_the_way['id']}").raise_for_status()
        assert offset_of(running, url) == 100
        patch(running, url, 100, video[100:]).raise_for_status()
        assert digest_of(running, url) == hashlib.sha256(video).hexdigest()


def test_only_the_owner_touches_an_upload(api, scene):
    url = begin(api, b"0123456789", scene)
    for headers, status in ((api.key("admin"), 404), (api.key("read"), 403), ({"Authorization": "no"}, 401)):
        assert patch(api, url, 0, b"01", headers).status_code == status
        for method in ("GET", "HEAD", "DELETE"):
            assert api.http.request(method, url, headers=TUS | headers).status_code == status
    assert (offset_of(api, url), stored_parts(api, url)) == (0, [])
    problem(create(api, 10, api.key("upload", scenes=["other"]), scene=scene, camera="a"), 403)


@pytest.mark.parametrize(
    ("length", "headers", "fields", "status", "cause"),
    [
        (10, {"Tus-Resumable": "0.2.2"}, {}, 412, "Tus-Resumable"),
        (10**30, {}, {}, 413, "larger than the limit"),
        (0, {}, {}, 422, "upload-length"),
        (10, {"Upload-Metadata": "scene ???"}, {}, 400, "Base64"),
        (10, {}, {"camera": ""}, 422, "camera"),
        (10, {}, {"start": "2026-05-01T12:00:00"}, 422, "start"),
    ],
)
def test_a_bad_upload_is_refused_before_its_bytes(api, scene, length, headers, fields, status, cause):
    reply = create(api, length, headers, **{"scene": scene, "camera": "a"} | fields)
    assert cause in problem(reply, status)
    assert reply.headers["tus-resumable"] == "1.0.0"


def test_bad_bytes_change_nothing(api, scene):
    url = begin(api, b"0123456789", scene)
    problem(patch(api, url, 3, b"3"), 409)
    problem(patch(api, url, 0, b"0", {"Content-Type": "video/mp4"}), 415)
    problem(patch(api, url, 0, b"0123456789+"), 413)
    assert offset_of(api, url) == 0


def test_discovery_and_the_method_override(api, scene):
    assert api.http.options("/uploads").headers["tus-extension"] == "creation,expiration,termination"
    override = TUS | BYTES | {"Upload-Offset": "0", "X-HTTP-Method-Override": "PATCH"}
    reply = api.http.post(begin(api, b"0123", scene), content=b"01", headers=override)
    assert reply.headers["upload-offset"] == "2"


@pytest.mark.parametrize("ending", ["not a video", "terminated", "scene deleted"])
def test_nothing_is_left_behind(live, scene, ending):
    url = begin(live, b"0123456789", scene)
    patch(live, url, 0, b"01234").raise_for_status()
    keys = stored_parts(live, url)
    if ending == "not a video":
        assert "cannot be used" in problem(patch(live, url, 5, b"56789"), 422)
    elif ending == "terminated":
        live.http.delete(url, headers=TUS).raise_for_status()
    else:
        live.http.put(f"/scenes/{scene}", json={}).raise_for_status()
        live.http.delete(f"/scenes/{scene}").raise_for_status()
    problem(live.http.get(url), 404)
    problem(live.http.get(f"/scenes/{scene}"), 404)
    await_erasure(live, keys)


def test_an_abandoned_upload_expires(live, scene):
    url = begin(live, b"0123456789", scene)
    patch(live, url, 0, b"01234").raise_for_status()
    keys = stored_parts(live, url)
    with live.inside.db.write() as session:
        upload = session.get(Upload, url.rpartition("/")[2])
        erasure = session.get(Erasure, upload.folder)
        assert erasure.due_at == upload.expires_at == pytest.approx(time.time() + 3 * 86400, abs=600)
        erasure.due_at = upload.expires_at = time.time()
    problem(patch(live, url, 5, b"5"), 404)
    await_erasure(live, keys)
