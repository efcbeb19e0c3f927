import time
from unittest.mock import patch

import pytest
import sqlalchemy as sa

from app.clips.erasure import erase_scene
from app.keys.tables import Key
from app.problems import Problem
from app.revise import load_tables
from app.tables import Base, Clip
from lab.servers import wait_until
from tests.actors import Actor
from tests.running import at, problem
from tests.videos import nobody
from workers.housekeeping import erase_files, expire_clips


@pytest.fixture(scope="module")
def running(start):
    with start(workers=0) as running:
        yield running


def tables_naming(running, *words):
    """The tables, apart from the audit log, that hold any of some ids."""
    load_tables()
    with running.inside.db.read() as session:
        rows = {
            name: str(session.execute(table.select()).all()) for name, table in Base.metadata.tables.items()
        }
    return {name for name, text in rows.items() if any(word in text for word in words)} - {"audit"}


def test_a_deleted_clip_leaves_every_answer_at_once(running, scene):
    here = running.plant(scene, "a", [Actor(1).track()])
    there = running.plant(scene, "b", [Actor(1).track()])
    stranger = running.plant(scene, "c", [Actor(2).track()])
    query = {"track_id": here["track_ids"][0], "align": "start"}
    towards, away = running.identify(**query), running.identify(track_id=there["track_ids"][0])
    assert towards["probes"][0]["outcome"] == "match"

    assert running.http.delete(f"/clips/{there['id']}").status_code == 204

    for answer in (running.get(f"/identifications/{towards['id']}"), running.identify(**query)):
        [probe] = answer["probes"]
        assert (probe["outcome"], [each["clip_id"] for each in probe["matches"]]) == (
            "no_match",
            [stranger["id"]],
        )
    for path in (
        f"/clips/{there['id']}",
        f"/tracks/{there['track_ids'][0]}",
        f"/identifications/{away['id']}",
    ):
        problem(running.http.get(path), 404)
    assert tables_naming(running, there["id"], *there["track_ids"]) == {"erasures"}


def test_a_deleted_scene_leaves_no_row_no_file_and_no_bytes(running, scene):
    track = Actor(77).track()
    planted = running.plant(scene, "a", [track])
    clip = running.upload(nobody(), scene, "b")
    probe = running.send("/identify", nobody(), scene=scene, wait_s=0).json()
    answer = running.identify(track_id=planted["track_ids"][0])
    feature = track.motion[3].astype("<f2").tobytes()

    def on_disk():
        return any(
            feature in path.read_bytes() for path in running.inside.settings.data_dir.glob("crossview.db*")
        )

    assert on_disk() == running.inside.db.is_sqlite
    running.http.delete(f"/scenes/{scene}").raise_for_status()
    erase_files(running.inside)

    ids = (scene, planted["id"], clip["id"], probe["id"], probe["clip_id"], answer["id"])
    wait_until(lambda: erase_files(running.inside) or not tables_naming(running, *ids), 60)
    assert not running.is_stored(clip["id"]) and not running.is_stored(probe["clip_id"])
    assert not on_disk()


def test_others_write_while_a_long_scene_is_deleted_and_a_late_hold_saves_the_rest(running, scene):
    for hour in range(3):
        running.plant(scene, "a", [Actor(1).track()], 3600 * hour, duration_s=3600)
    db, path = running.inside.db, f"/scenes/{scene}"

    def hold_one():
        [held, *_] = running.items("/clips", scene=scene)
        running.http.patch(f"/clips/{held['id']}", json={"hold": True}).raise_for_status()

    with patch.object(db, "give_way", hold_one), pytest.raises(Problem, match="on hold"):
        erase_scene(db, Key(scenes=[]), scene)
    left = list(running.items("/clips", scene=scene))
    assert len(left) == 2

    running.http.patch(f"/clips/{left[0]['id']}", json={"hold": False})
    assert running.http.delete(path).status_code == 204
    assert tables_naming(running, scene, *(clip["id"] for clip in left)) == {"erasures"}


def test_deleting_an_identification_takes_its_probe_video_but_no_clip(running, scene):
    clip = running.plant(scene, "a", [Actor(1).track()])
    by_track = running.identify(track_id=clip["track_ids"][0])
    by_video = running.send("/identify", nobody(), scene=scene, wait_s=0).json()
    for answer in (by_track, by_video):
        running.http.delete(f"/identifications/{answer['id']}").raise_for_status()
    erase_files(running.inside)

    assert tables_naming(running, by_track["id"], by_video["id"]) == set()
    assert not running.is_stored(by_video["clip_id"])
    assert running.get(f"/clips/{clip['id']}")["status"] == "ready"


def test_a_hold_stops_deletion(running, scene):
    path = f"/clips/{running.upload(nobody(), scene)['id']}"
    assert running.http.patch(path, json={"hold": True}).json()["hold"]

    assert "on hold" in problem(running.http.delete(path), 409)
    assert "on hold" in problem(running.http.delete(f"/scenes/{scene}"), 409)
    running.http.patch(path, json={"hold": False})
    assert running.http.delete(path).status_code == 204


def test_retention_expires_clips_one_by_one_and_keeps_the_cameras(running, scene):
    old, held, young = (running.upload(nobody(), scene, start=at(0))["id"] for _ in range(3))
    running.http.patch(f"/clips/{held}", json={"hold": True})
    running.http.put(f"/scenes/{scene}/cameras/a", json={"offset_s": 2.5})
    with running.inside.db.write() as session:
        session.execute(
            sa.update(Clip).where(Clip.id.in_([old, held])).values(created_at=time.time() - 10**8)
        )

    def remaining():
        expire_clips(running.inside)
        erase_files(running.inside)
        return {clip["id"]: clip["expires_at"] is not None for clip in running.items("/clips", scene=scene)}

    assert remaining() == {old: False, held: False, young: False}
    running.http.put(f"/scenes/{scene}", json={"retention_s": 3600})
    assert remaining() == {held: False, young: True}
    assert [running.is_stored(each) for each in (old, held, young)] == [False, True, True]
    assert [entry["subject"] for entry in running.items("/audit", action="clip.expired")] == [old]

    running.http.patch(f"/clips/{held}", json={"hold": False})
    running.http.put(f"/scenes/{scene}", json={"retention_s": 1e-3})
    assert remaining() == {}
    assert running.get(f"/scenes/{scene}")["cameras"][0]["offset_s"] == 2.5
