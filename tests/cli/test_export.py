import pytest

from tests.actors import Actor
from tests.filmed import film
from tests.people import film as film_team
from tests.people import people


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_every_kind_is_saved_under_a_harmless_name(crossview, live, folder):
    scene = "..\\export *?"
    clip = film(live, scene, "a", [Actor(1).track(view=1)])
    film(live, scene, "b", [Actor(1).track()])

    def exported(kind, subject):
        path = folder / crossview("export", kind, subject).stdout.strip()
        assert path.parent == folder
        return path.read_text()

    assert len(exported("people", scene).splitlines()) == 3
    assert [path.name for path in folder.iterdir()] == ["people----export---.csv"]
    (track,) = live.get(f"/clips/{clip['id']}")["tracks"]
    assert exported("mot", clip["id"]).startswith("1,1,")
    assert '"keypoints"' in exported("coco", track["id"])
    assert exported("trc", track["person_id"]).startswith("PathFileType")
    assert exported("bvh", track["person_id"]).startswith("HIERARCHY")
    assert "data:video/mp4" in exported("report", live.identify(track_id=track["id"])["id"])


def test_a_file_is_replaced_only_when_asked_and_only_by_a_whole_one(crossview, live, scene, folder):
    live.plant(scene, "a", [Actor(1).track()])
    (kept := folder / "kept").write_text("mine")
    assert "--force" in crossview("export", "people", scene, "-o", kept, status=1).stderr
    assert "no such scene" in crossview("export", "people", "none", "-o", kept, "--force", status=1).stderr
    assert "cannot be written" in crossview("export", "people", scene, "-o", "no/folder", status=1).stderr
    assert [path.read_text() for path in folder.iterdir()] == ["mine"]
    crossview("export", "people", scene, "-o", kept, "--force")
    assert kept.read_text().startswith("track_id,")


def test_a_person_who_was_merged_is_followed(crossview, live, scene, folder):
    for start_s in (0, 8):
        film_team(live, scene, "a", start_s, start_s + 4)
    gone = list(people(live, scene))[-1]
    film_team(live, scene, "b", 2, 10)
    assert gone not in people(live, scene)
    assert (folder / crossview("export", "trc", gone).stdout.strip()).read_text().startswith("PathFileType")
