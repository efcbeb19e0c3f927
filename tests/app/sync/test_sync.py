import av
import numpy as np
import pytest

from tests.actors import Actor
from tests.people import TEAM, film, people
from tests.running import at, problem


def sync(running, scene, **request):
    reply = running.http.post(f"/scenes/{scene}/sync", **request)
    assert reply.status_code == 202, reply.text
    done = running.finished(reply.headers["location"])
    assert done["status"] == "ready"
    return {camera["name"]: camera for camera in done["cameras"]}


def test_offsets_are_found_and_applied_and_an_unsure_camera_is_left_alone(live, scene):
    for camera, error_s in (("a", 0.5), ("b", 2), ("c", -1.25)):
        film(live, scene, camera, 0, 10, error_s)
    live.plant(scene, "d", [Actor(9).track(0, 10)])
    for _ in range(2):  # a second sync changes nothing
        cameras = sync(live, scene)
        assert [c["offset_s"] for c in cameras.values()] == pytest.approx([0, -1.5, 1.75, 0], abs=0.02)
        assert [c["synced"] for c in live.get(f"/scenes/{scene}")["cameras"]] == [True, True, True, False]
    assert (cameras["b"]["sources"], cameras["d"]["confidence"] < 0.5) == (["motion"], True)
    assert sorted(map(len, people(live, scene).values())) == [1, 3, 3, 3]


@pytest.mark.parametrize("where", ["json", "data", "params"])
def test_the_caller_widens_the_range_and_names_the_reference(live, scene, where):
    film(live, scene, "a", 0, 10), film(live, scene, "b", 0, 10, clock_error_s=45)
    assert not sync(live, scene)["b"]["synced"]
    cameras = sync(live, scene, **{where: {"range_s": 60, "reference": "b"}})
    assert (cameras["a"]["offset_s"], cameras["b"]["offset_s"]) == pytest.approx((45, 0), abs=0.02)


def test_drift_is_found_once_and_adds_to_the_references_own(live, scene):
    for start_s in range(0, 3600, 900):
        for view, (camera, error_s) in enumerate((("a", 0), ("b", 1 + 100e-6 * start_s))):
            tracks = [actor.track(start_s, start_s + 10, clip_start_s=start_s, view=view) for actor in TEAM]
            live.plant(scene, camera, tracks, start_s + error_s)
    live.http.put(f"/scenes/{scene}/cameras/a", json={"offset_s": 5, "drift_ppm": 30}).raise_for_status()
    for _ in range(2):
        placed = sync(live, scene)["b"]
        assert (placed["offset_s"], placed["drift_ppm"]) == (
            pytest.approx(4, abs=0.03),
            pytest.approx(-70, abs=10),
        )


def record(path, samples, rate):
    """A black video with this sound."""
    with av.open(path, "w") as output:
        picture = output.add_stream("libx264", 10, width=64, height=128)
        sound = output.add_stream("aac", rate, layout="mono")
        black = av.VideoFrame.from_ndarray(np.zeros((128, 64, 3), np.uint8), "rgb24")
        for black.pts in range(10 * len(samples) // rate):
            output.mux(picture.encode(black))
        heard = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
        heard.rate, heard.pts = rate, 0
        output.mux([*sound.encode(heard), *sound.encode(), *picture.encode()])
    return path


def test_sound_places_cameras_whose_clips_are_still_being_analysed(live, scene, tmp_path):
    rng, rate = np.random.default_rng(0), 16000
    noise = 0.1 * rng.normal(size=6 * rate) * np.repeat(rng.random(48), rate // 8)
    for camera, first in (("a", 0), ("b", round(1.3 * rate))):
        video = record(tmp_path / f"{camera}.mp4", noise[first : first + 4 * rate], rate)
        live.upload(video, scene, camera, start=at(0), framing="person")
    placed = sync(live, scene)["b"]
    assert (placed["offset_s"], placed["sources"]) == (pytest.approx(1.3, abs=0.01), ["audio"])


def test_a_bad_request_queues_nothing(api, scene):
    film(api, scene, "a", 0, 4)
    path = f"/scenes/{scene}/sync"
    for body in ({"range_s": 0}, {"range_s": "nan"}, {"reference": "z"}, {"rang_s": 5}, [1]):
        problem(api.http.post(path, json=body), 422)
    problem(api.http.post(path, content="{", headers={"Content-Type": "application/json"}), 422)
    problem(api.http.post(path, headers=api.key("read")), 403)
    problem(api.http.post("/scenes/nowhere/sync"), 404)
    problem(api.http.get(path), 404)
