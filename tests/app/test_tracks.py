from dataclasses import asdict

import numpy as np
import pytest
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st

from app.scenes.service import find_scene
from app.tables import Camera, Clip, SignatureRow, TrackRow
from app.tracks.cache import FeatureCache
from app.tracks.index import find_tracks, get_tracks
from tests.actors import VERSION, Actor
from tests.running import NOON


def test_a_track_is_served_as_it_was_stored(api, scene):
    track = Actor(1).track(1, 3, heading=0.5)
    clip = api.plant(scene, "a", [track])
    served = api.get(f"/tracks/{clip['track_ids'][0]}")

    assert (served["clip_id"], served["camera"], served["joint_names"][10]) == (clip["id"], "a", "left_knee")
    for name in ("times_s", "boxes", "keypoints", "pose", "confidence", "heading"):
        np.testing.assert_allclose(
            served[name], getattr(track, name), atol=0.051 if name == "keypoints" else 1e-3
        )
    assert api.get(f"/tracks/{served['id']}", from_s=1.5, to_s=1.7)["times_s"] == [1.56, 1.64]
    assert api.get(f"/tracks/{served['id']}", from_s=9)["boxes"] == []
    assert [each["id"] for each in api.items("/tracks", scene=scene)] == [served["id"]]


@pytest.fixture(scope="module")
def spread(api):
    """A scene's id, and the span of each of its tracks in seconds after noon."""
    spans = {}
    for camera, start_s, length_s in [("a", 0, 100), ("a", 30, 5), ("a", 200, 10), ("b", 50, 20)]:
        parts = [(0, 2), (length_s - 3, length_s)]
        clip = api.plant("spread", camera, [Actor(1).track(*part) for part in parts], start_s)
        shift_s = start_s + 7 * (camera == "b")
        spans |= {each["id"]: (each["start_s"] + shift_s, each["end_s"] + shift_s) for each in clip["tracks"]}
    api.http.put("/scenes/spread/cameras/b", json={"offset_s": 7}).raise_for_status()
    with api.inside.db.read() as session:
        return find_scene(session, "spread").id, spans


@settings(max_examples=60)
@given(st.integers(-20, 220), st.integers(0, 40))
def test_the_index_finds_just_the_tracks_that_reach_into_a_span(api, spread, second, length_s):
    (scene_id, spans), low, high = spread, second + 0.01, second + length_s + 0.01
    with api.inside.db.read() as session:
        found = find_tracks(session, scene_id, VERSION, (NOON.timestamp() + low, NOON.timestamp() + high))
        assert find_tracks(session, scene_id, "another-version") == []

    wanted = {track_id for track_id, (enters, leaves) in spans.items() if enters <= high and leaves >= low}
    assert {each.track_id for each in found} == wanted


def work_of_lookup(db, scene_id):
    """SQLite's count of steps, or PostgreSQL's of pages, to find the tracks of one minute."""
    span, statements, steps = (NOON.timestamp() + 500, NOON.timestamp() + 560), [], []
    with db.read() as session:
        connection = session.connection()
        sa.event.listen(connection, "before_cursor_execute", lambda *call: statements.append(call[2:4]))
        if db.is_sqlite:
            connection.connection.set_progress_handler(lambda: steps.append(1), 1)
        assert len(find_tracks(session, scene_id, VERSION, span)) == 7
        if db.is_sqlite:
            connection.connection.set_progress_handler(None, 1)
            return len(steps)
        connection.exec_driver_sql("ANALYZE")
        text, values = statements[0]
        [report] = connection.exec_driver_sql(
            f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {text}", values
        ).scalar()
        return report["Plan"]["Shared Hit Blocks"] + report["Plan"]["Shared Read Blocks"]


def test_the_work_of_a_lookup_does_not_grow_with_the_scene(api, scene):
    first = api.plant(scene, "a", [Actor(1).track()], duration_s=10)
    with api.inside.db.read() as session:
        model = session.execute(sa.select(Clip.__table__).where(Clip.id == first["id"])).one()._asdict()

    def grow(numbers):
        ids = {number: f"{scene}-{number}" for number in numbers}
        placed = {number: model["placed_at"] + 10 * number for number in numbers}
        clips = [
            model | {"id": ids[each], "sha256": ids[each], "placed_at": placed[each]} for each in numbers
        ]
        tracks = [
            {"id": each, "clip_id": each, "start_s": 0, "end_s": 4, "features": b""} for each in ids.values()
        ]
        with api.inside.db.write() as session:
            session.execute(sa.insert(Clip), clips)
            session.execute(sa.insert(TrackRow), tracks)
        return work_of_lookup(api.inside.db, model["scene_id"])

    small, large = grow(range(1, 500)), grow(range(500, 10_000))
    with api.inside.db.write() as session:
        session.execute(sa.delete(Camera).where(Camera.id == model["camera_id"]))
    assert large <= 1.5 * small


def test_a_track_with_no_stored_signature_gets_the_same_one(api, scene):
    clip = api.plant(scene, "a", [Actor(seed).track(seed / 3) for seed in range(3)])

    def signatures():
        with api.inside.db.read() as session:
            placed = FeatureCache(10**7).placed(session, get_tracks(session, clip["track_ids"]))
        return [asdict(each.signature) for each in placed]

    stored = signatures()
    with api.inside.db.write() as session:
        discard = sa.delete(SignatureRow).where(SignatureRow.track_id.in_(clip["track_ids"][1:]))
        assert session.execute(discard).rowcount == 2
    np.testing.assert_equal(signatures(), stored)


def test_the_cache_is_bounded_and_forgets_what_was_deleted(api, scene):
    clip = api.plant(scene, "a", [Actor(seed).track() for seed in range(6)])
    roomy, tight = FeatureCache(10**7), FeatureCache(60_000)

    def signatures(cache):
        return [placed.signature for placed in cache.placed(session, sightings)]

    with api.inside.db.read() as session:
        row = find_scene(session, scene)
        sightings = find_tracks(session, row.id, VERSION)
        assert signatures(roomy) == signatures(roomy)
        assert sum(one is other for one, other in zip(signatures(tight), signatures(tight), strict=True)) <= 2
        assert roomy.track(session, clip["track_ids"][0]) is roomy.track(session, clip["track_ids"][0])
        assert len(tight.track(session, clip["track_ids"][0])) == 50
        assert roomy.whole_scene(session, row, VERSION) is roomy.whole_scene(session, row, VERSION)
        assert len(tight.whole_scene(session, row, VERSION).gallery) == 6

    api.http.delete(f"/clips/{clip['id']}").raise_for_status()
    with api.inside.db.read() as session:
        roomy.forget_deleted(session)
    assert roomy.size_bytes == 0
