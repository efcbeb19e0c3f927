import pytest

from cli.errors import CommandError
from cli.folders import find_videos


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return [root / name for name in names]


def names(found):
    return {camera: [video.name for video in videos] for camera, videos in found.items()}


def test_each_subfolder_is_a_camera_however_deep_its_videos_lie(tmp_path):
    make(tmp_path, "cam10/a.MOV", "cam2/DCIM/101GOPRO/a.mp4", "cam2/DCIM/100GOPRO/b.mp4", "notes/read.txt")
    found = names(find_videos([tmp_path]))
    assert list(found.items()) == [("cam2", ["b.mp4", "a.mp4"]), ("cam10", ["a.MOV"])]


def test_sidecars_and_hidden_files_are_left_out(tmp_path):
    junk = ["GL010001.LRV", "GX010001.THM", "._GX010001.MP4", ".DS_Store", ".Trashes/x.mp4", "@eaDir/x.mp4"]
    make(tmp_path / "a", "GX010001.MP4", *junk)
    assert names(find_videos([tmp_path])) == {"a": ["GX010001.MP4"]}


@pytest.mark.parametrize(
    "order",
    [
        ["seg1.ts", "Seg2.ts", "seg10.ts"],
        ["GX010007.MP4", "GX020007.MP4", "GX100007.MP4", "GH010008.MP4"],
        ["GOPR0007.MP4", "GP010007.MP4", "GOPR0008.MP4", "GP010008.MP4"],
        ["1.mp4", "a.mp4", "a².mp4"],
    ],
)
def test_videos_come_in_the_order_filmed(tmp_path, order):
    make(tmp_path / "a", *reversed(order))
    assert names(find_videos([tmp_path])) == {"a": order}


def test_a_loose_file_is_a_camera_together_with_its_chapters(tmp_path):
    make(tmp_path, "north.mp4", "GX010001.MP4", "GX020001.MP4", "GX010002.MP4")
    assert names(find_videos([tmp_path])) == {
        "GX010001": ["GX010001.MP4", "GX020001.MP4"],
        "GX010002": ["GX010002.MP4"],
        "north": ["north.mp4"],
    }


def test_a_named_camera_takes_everything_once(tmp_path):
    loose, _ = make(tmp_path, "1.mp4", "sub/2.mp4")
    assert names(find_videos([tmp_path, loose], "head")) == {"head": ["1.mp4", "2.mp4"]}


def test_two_files_of_one_name_are_not_silently_one_camera(tmp_path):
    with pytest.raises(CommandError, match="would both be camera 'video'"):
        find_videos(make(tmp_path, "a/video.mp4", "b/video.mp4"))


def test_links_are_followed_but_not_round_a_loop(tmp_path):
    make(tmp_path, "card/1.mp4", "scene/b/2.mp4")
    (tmp_path / "scene/a").symlink_to(tmp_path / "card")
    (tmp_path / "scene/b/back").symlink_to(tmp_path / "scene")
    assert names(find_videos([tmp_path / "scene"])) == {"a": ["1.mp4"], "b": ["2.mp4"]}


def test_a_folder_with_no_videos_is_an_error(tmp_path):
    with pytest.raises(CommandError, match="no videos"):
        find_videos([tmp_path])
