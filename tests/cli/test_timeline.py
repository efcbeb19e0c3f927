from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cli.errors import CommandError
from cli.timeline import Recording, plan

NOON = datetime(2026, 5, 1, 12, tzinfo=UTC)


def s(seconds):
    return timedelta(seconds=seconds)


def files(*tags_s, length_s=100):
    return [
        Recording(Path(str(index)), None if tag_s is None else NOON + s(tag_s), s(length_s))
        for index, tag_s in enumerate(tags_s)
    ]


def brief(parts):
    return [(part.camera, (part.start - NOON).total_seconds(), part.cut_s) for part in parts]


@pytest.mark.parametrize(
    ("tags_s", "starts_s"),
    [
        ((None, None, None), [0, 100, 200]),
        ((3600, 3600, 3600), [0, 100, 200]),  # chapters that share a tag
        ((3600, 3701, 3799), [0, 100, 200]),  # tags rounded to whole seconds
        ((3600, 3600, 4600, 4600), [0, 100, 1000, 1100]),  # a second recording, after a pause
        ((None, 50, 550), [0, 100, 600]),
    ],
)
def test_a_given_start_moves_a_cameras_files_together(tags_s, starts_s):
    assert brief(plan({"a": files(*tags_s)}, NOON, None, None)) == [("a", at, None) for at in starts_s]


def test_a_span_is_the_same_time_in_every_camera():
    cameras = {"a": files(0, 0, 0), "b": files(30, 30), "untagged": files(None)}
    expected = [
        ("a", 0, (90, 100)),
        ("a", 100, None),
        ("a", 200, (0, 10)),
        ("b", 30, (60, 100)),
        ("b", 130, (0, 80)),
        ("untagged", 0, (90, 100)),
    ]
    assert brief(plan(cameras, None, s(90), s(210))) == expected
    assert brief(plan(cameras, None, NOON + s(90), NOON + s(210))) == expected


def test_a_camera_outside_the_span_is_named_with_its_clock(capsys):
    assert brief(plan({"a": files(0), "late": files(3600)}, None, None, s(10))) == [("a", 0, (0, 10))]
    assert "late has nothing in that span: its clock runs from 2026-05-01T13:00:00" in capsys.readouterr().err


@pytest.mark.parametrize(("since", "until", "cause"), [(5, 5, "must come after"), (500, 600, "No camera")])
def test_an_empty_span_is_an_error(since, until, cause):
    with pytest.raises(CommandError, match=cause):
        plan({"a": files(0)}, None, s(since), s(until))


@given(st.integers(0, 298), st.integers(1, 400))
def test_the_parts_tile_the_span(since_s, length_s):
    reached_s = since_s
    for _, start_s, cut_s in brief(plan({"a": files(0, 0, 0)}, None, s(since_s), s(since_s + length_s))):
        head_s, tail_s = cut_s or (0, 100)
        assert start_s + head_s == reached_s
        reached_s = start_s + tail_s
    assert reached_s == min(since_s + length_s, 300)
