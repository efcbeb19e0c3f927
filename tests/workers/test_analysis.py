"""Jobs called one at a time, with the real models, so that each race happens at a chosen moment."""

import os
from unittest.mock import patch

import pytest
import sqlalchemy as sa

from app.events.tables import Event
from app.tables import Clip, Piece, TrackRow
from crossview.analysis import PIECE_S, pieces
from crossview.methods import DEFAULT_METHOD, VERSIONS
from tests.actors import Actor
from tests.running import SAMPLES, problem
from tests.videos import nobody, walker
from workers.analysis import analyse, most_at_once
from workers.housekeeping import erase_files
from workers.previews import make_preview
from workers.worker import Worker


@pytest.fixture(scope="module")
def worker(api):
    with patch.dict(os.environ, api.server.environment):
        worker = Worker(api.inside.settings.model_copy(update={"max_people_per_frame": 2}), "test")
        yield worker
    worker.close()


def after_each_call(monkeypatch, sandbox, act):
    """Make something happen while a job is between its reading and its writing."""
    call = sandbox.call
    monkeypatch.setattr(sandbox, "call", lambda limit_s, *args: (call(limit_s, *args), limit_s and act())[0])


def count(api, table, *conditions):
    with api.inside.db.read() as session:
        return session.scalar(sa.select(sa.func.count()).select_from(table).where(*conditions))


def test_pieces_run_in_any_order_and_twice_give_one_track_once(api, worker, scene):
    clip = api.upload(walker(laps=5), scene, framing="person")
    path, total = f"/clips/{clip['id']}", len(pieces(clip["duration_s"], "person"))
    assert total >= 3

    for index in (0, total - 1, 0):
        analyse(worker, clip["id"], 0, index)
    midway = api.get(path)
    assert (midway["status"], midway["progress"], midway["tracks"]) == ("processing", 2 / total, [])

    for index in [*range(1, total - 1), *range(total)]:
        analyse(worker, clip["id"], 0, index)
    done = api.get(path)
    [track] = done["tracks"]
    assert (done["status"], done["progress"]) == ("ready", 1)
    assert (track["start_s"], track["end_s"]) == pytest.approx((0, clip["duration_s"]), abs=0.2)
    assert count(api, Piece, Piece.clip_id == clip["id"]) == 0
    assert count(api, Event, Event.subject == clip["id"], Event.type == "clip.ready") == 1


def test_a_long_clip_is_queued_a_little_at_a_time_and_whole(api, worker, scene, monkeypatch):
    clip_id = api.upload(nobody(), scene)["id"]
    with api.inside.db.write() as session:
        session.get(Clip, clip_id).duration_s = 150 * PIECE_S
    monkeypatch.setattr(worker.clips, "call", lambda *_: [])

    def queued():
        jobs = api.inside.db.queue.list_workflows(workflow_id_prefix=f"analyse_clip:{clip_id}")
        return sorted(int(job.workflow_id.rpartition(":")[2]) for job in jobs)

    for index, count in ((0, 65), (1, 129), (1, 129), (2, 150), (3, 150)):
        analyse(worker, clip_id, 0, index)
        assert queued() == list(range(count))


def test_nobody_in_view_is_no_tracks(api, worker, scene):
    clip = api.upload(nobody(), scene, framing="person")
    analyse(worker, clip["id"], 0, 0)
    done = api.get(f"/clips/{clip['id']}")
    assert (done["status"], done["tracks"]) == ("ready", [])


@pytest.mark.parametrize("laps", [1, 3])
def test_deletion_wins_against_a_running_analysis(api, worker, scene, monkeypatch, laps):
    clip = api.upload(walker(laps=laps), scene, framing="person")
    after_each_call(monkeypatch, worker.clips, lambda: api.http.delete(f"/clips/{clip['id']}"))
    analyse(worker, clip["id"], 0, 0)

    problem(api.http.get(f"/clips/{clip['id']}"), 404)
    for column in (TrackRow.clip_id, Piece.clip_id, Event.subject):
        assert count(api, column.class_, column == clip["id"]) == 0


def test_deletion_wins_against_a_running_preview(api, worker, scene, monkeypatch):
    clip_id = api.upload(nobody(), scene)["id"]
    with api.inside.db.write() as session:
        session.get(Clip, clip_id).preview = "queued"
    after_each_call(
        monkeypatch, worker.previews, lambda: (api.http.delete(f"/clips/{clip_id}"), erase_files(worker))
    )
    make_preview(worker, clip_id)
    erase_files(worker)

    with pytest.raises(FileNotFoundError):
        worker.storage.size(f"clips/{clip_id}/preview.mp4")


def test_a_new_method_wins_against_a_running_analysis(api, worker, scene, monkeypatch):
    other = next(method for method in VERSIONS if method != DEFAULT_METHOD)
    clip = api.upload(walker(), scene, framing="person")
    with monkeypatch.context() as meanwhile:
        after_each_call(
            meanwhile, worker.clips, lambda: api.http.put(f"/scenes/{scene}", json={"method": other})
        )
        analyse(worker, clip["id"], 0, 0)
    assert api.get(f"/clips/{clip['id']}")["status"] == "queued"

    analyse(worker, clip["id"], 1, 0)
    [track] = api.get(f"/clips/{clip['id']}")["tracks"]
    assert api.get(f"/tracks/{track['id']}")["version"] == VERSIONS[other]


def test_a_failed_clip_names_the_cause_and_can_be_retried(api, worker, scene, tmp_path):
    clip = api.upload(video := walker(), scene, framing="person")
    path = f"/clips/{clip['id']}"
    problem(api.http.post(f"{path}/retry"), 409)
    worker.storage.erase(f"clips/{clip['id']}")
    analyse(worker, clip["id"], 0, 0)
    assert (api.get(path)["status"], api.get(path)["error"]) == (
        "failed",
        "the video is missing from storage",
    )
    assert count(api, Event, Event.subject == clip["id"], Event.type == "clip.failed") == 1

    (tmp_path / "video").write_bytes(video)
    worker.storage.put(f"clips/{clip['id']}/video", tmp_path / "video")
    assert api.http.post(f"{path}/retry").json()["status"] == "queued"
    analyse(worker, clip["id"], 1, 0)
    assert (api.get(path)["status"], api.get(path)["error"]) == ("ready", None)


def test_a_crowd_beyond_the_limit_fails_its_clip(api, worker, scene):
    assert most_at_once([Actor(1).track(0, 2), Actor(2).track(0, 4), Actor(3).track(2, 4)]) == 2
    assert most_at_once([]) == 0

    clip = api.upload(SAMPLES / "scene/a.mp4", scene)
    analyse(worker, clip["id"], 0, 0)
    assert api.get(f"/clips/{clip['id']}")["error"].endswith("people are in view at once, and the limit is 2")
