import numpy as np
import pytest

from crossview.video import audio


@pytest.mark.parametrize("name", ["clip.mp4", "clip.ts"])
@pytest.mark.parametrize(("video_from_s", "audio_from_s"), [(1, 1), (3, 0), (0, 1.5), (900, 899)])
@pytest.mark.parametrize("start_s", [0, 2.2])
def test_a_click_is_heard_when_it_happened(clips, name, video_from_s, audio_from_s, start_s):
    times_s = video_from_s + np.arange(100) / 25
    path = clips.write(name, times_s, click_s=video_from_s + 3, audio_from_s=audio_from_s)
    samples = np.concatenate(list(audio(path, 4000, start_s, 3.5)))
    assert start_s + samples.argmax() / 4000 == pytest.approx(3, abs=0.002)
    assert len(samples) == round((3.5 - start_s) * 4000)


def test_a_silent_film_gives_nothing(clips):
    assert list(audio(clips.write("clip.mp4"))) == []
