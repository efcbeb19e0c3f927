from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossview.matching.clocks import synchronize
from crossview.matching.offsets import SOUND_RATE_HZ, Sound
from tests.actors import Actor

TEAM = [Actor(seed, kit=0) for seed in range(3)]


@dataclass
class Scene:
    """Footage held in memory."""

    placed: list = field(default_factory=list)
    heard: dict = field(default_factory=dict)

    def peopled(self, camera):
        return np.array([(t.enters_s, t.leaves_s) for t in self.placed if t.camera == camera]).reshape(-1, 2)

    def recorded(self, camera):
        if camera in self.heard:
            start_s, samples = self.heard[camera]
            return np.array([[start_s, start_s + len(samples) / SOUND_RATE_HZ]])
        return self.peopled(camera)

    def tracks(self, camera, from_s, to_s):
        return [t for t in self.placed if t.camera == camera and t.enters_s < to_s and t.leaves_s > from_s]

    def sounds(self, camera, from_s, to_s):
        return [self.heard[camera]] if camera in self.heard else []


def filmed(errors_s, actors=TEAM, seconds=12):
    return [a.seen(camera, 0, seconds, clock_error_s=by) for camera, by in errors_s.items() for a in actors]


@settings(max_examples=10)
@given(st.floats(-4, 4), st.floats(-4, 4))
def test_motion_places_every_camera_within_half_a_frame(b_s, c_s):
    clocks = synchronize(Scene(filmed({"a": 0, "b": b_s, "c": c_s})), "abc", 10)
    assert [clocks[camera].offset_s for camera in "abc"] == pytest.approx([0, -b_s, -c_s], abs=1 / 60)
    assert all(clock.synced and not clock.drift_ppm for clock in clocks.values())
    assert clocks["b"].sources == ("motion",)


def test_a_camera_that_saw_other_people_is_left_alone_even_if_it_comes_first():
    strangers = filmed({"a": 0}, [Actor(seed, kit=0) for seed in range(10, 13)])
    clocks = synchronize(Scene(strangers + filmed({"b": 0, "c": 1})), "abcd", 10)
    assert [clocks[camera].synced for camera in "abcd"] == [False, True, True, False]


def test_a_camera_is_placed_through_one_between():
    placed = filmed({"a": 0, "b": 1}, TEAM[:1]) + filmed({"b": 1, "c": -2}, TEAM[1:])
    assert synchronize(Scene(placed), "acb", 10)["c"].offset_s == pytest.approx(2, abs=0.03)


def test_an_offset_beyond_the_range_needs_a_wider_one():
    scene = Scene(filmed({"a": 0, "b": 3600.5}))
    assert not synchronize(scene, "ab", 10)["b"].synced
    assert synchronize(scene, "ab", 3700)["b"].offset_s == pytest.approx(-3600.5, abs=0.02)


@pytest.mark.parametrize("drift_ppm", [0, 80, -200])
def test_drift_is_found_over_a_long_recording(drift_ppm):
    placed = [
        TEAM[0].seen(camera, at_s, at_s + 20, clip_start_s=at_s, clock_error_s=error_s)
        for at_s in range(0, 7200, 900)
        for camera, error_s in (("a", 0), ("b", 1 + drift_ppm * 1e-6 * at_s))
    ]
    clock = synchronize(Scene(placed), "ab", 10)["b"]
    assert (clock.synced, clock.drift_ppm) == (True, pytest.approx(-drift_ppm, abs=4))
    assert clock.correction_s(0) == pytest.approx(-1, abs=0.03)


def chatter(seed, seconds=20):
    """Noise that comes and goes like speech."""
    rng = np.random.default_rng(seed)
    loudness = np.repeat(rng.exponential(size=8 * seconds) ** 2, SOUND_RATE_HZ // 8)
    return (0.02 * loudness * rng.normal(size=len(loudness))).astype(np.float32)


def test_sound_places_a_camera_that_sees_nobody():
    late = 0.3 * chatter(1)[3 * SOUND_RATE_HZ :] + 0.2 * chatter(2)[3 * SOUND_RATE_HZ :]
    clock = synchronize(Scene(heard={"a": Sound(0, chatter(1)), "b": Sound(4.234, late)}), "ab", 10)["b"]
    assert (clock.synced, clock.sources) == (True, ("audio",))
    assert clock.offset_s == pytest.approx(-1.234, abs=0.005)


TIMES_S = np.arange(20 * SOUND_RATE_HZ) / SOUND_RATE_HZ
HUM = np.sin(2 * np.pi * 440 * TIMES_S).astype(np.float32)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        *((chatter(seed), chatter(seed + 50)) for seed in range(4)),
        (0 * HUM,) * 2,
        (HUM,) * 2,
        (HUM * (TIMES_S % 1 < 0.1),) * 2,
    ],
)
def test_unrelated_steady_or_repeating_sound_places_nothing(one, other):
    assert not synchronize(Scene(heard={"a": Sound(0, one), "b": Sound(1, other)}), "ab", 10)["b"].synced
