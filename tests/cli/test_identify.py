import pytest

from crossview.video import preview
from tests.labels import LABELS, box_of, true_person
from tests.running import SAMPLES


def test_a_track_as_a_table_and_as_json(crossview, live, sample_scene):
    track = max(sample_scene["clips"][0]["tracks"], key=lambda track: track["end_s"] - track["start_s"])["id"]
    words = (
        "identify",
        "--track",
        track,
        "--top-k",
        2,
        "--cue",
        "motion",
        "--cue",
        "pose",
        "--purpose",
        "test",
    )
    answer = crossview(*words, "--json").body
    assert (answer["cues"], answer["purpose"]) == (["motion", "pose"], "test")
    first, second = answer["probes"][0]["matches"]
    title, header, *rows = crossview(*words).stdout.strip().splitlines()
    assert title.startswith(f"Track {track} ")
    cells = dict(zip(header.split(), rows[0].split(), strict=False))
    assert (cells["track"], cells["decision"], cells["appearance"]) == (first["track_id"], "match", "-")
    assert float(cells["fused"]) == pytest.approx(first["distance"], abs=0.005)
    assert second["track_id"] in rows[1]
    assert true_person(live.get(f"/tracks/{first['track_id']}"), "b") == true_person(
        live.get(f"/tracks/{track}"), "a"
    )


def test_a_person(crossview, sample_scene):
    person = sample_scene["people"][0]
    assert crossview("identify", "--person", person["id"], "--json").body["person_id"] == person["id"]


def test_one_person_in_a_probe_video(crossview, live, sample_scene, tmp_path):
    preview(SAMPLES / "scene" / "a.mp4", probe := tmp_path / "probe.mp4", 0, 3)
    label = next(label for label in LABELS if (label["camera"], label["moment"]) == ("a", "1"))
    x, y = box_of(label)[:2] + box_of(label)[2:] / 2
    where = "--scene", sample_scene["scene"], "--camera", "a", "--point", f"{x},{y}", "--at", label["time_s"]
    [found] = crossview("identify", probe, *where, "--json").body["probes"]
    assert true_person(live.get(f"/tracks/{found['matches'][0]['track_id']}"), "b") == label["person"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "Give one probe"),
        (["--track", "1", "--person", "2"], "Give one probe"),
        ([__file__], "--scene"),
        ([__file__, "--scene", "yard", "--point", "1,2"], "--at"),
        (["--track", "unknown"], "no such track"),
    ],
)
def test_mistakes_are_named(crossview, words, cause):
    assert cause in crossview("identify", *words, status=1).stderr
