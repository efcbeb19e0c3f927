import io
import re
from base64 import b64decode

import av
import numpy as np
import pytest
import sqlalchemy as sa

from app.reports.document import chance, likelihood
from app.reports.excerpts import plan_excerpt
from app.tables import TrackRow
from crossview.track import Track
from tests.actors import Actor
from tests.filmed import GREEN_PER_S, film
from tests.running import problem
from tests.videos import nobody


@pytest.fixture
def answer(api, scene):
    """Camera b starts 2 s after a, and sees the probe's person and four others."""
    (probe,) = film(api, scene, "a", [Actor(3).track(0, 6, view=1)], duration_s=6)["track_ids"]
    tracks = [Actor(seed).track(2, 6, clip_start_s=2) for seed in (3, 5, 7, 9, 11)]
    film(api, scene, "<b>", tracks, start_s=2, filename="{{ 7 * 7 }}<script>.mp4")
    api.plant(scene, "c", [Actor(1).track()], start_s=100)
    return api.identify(track_id=probe, purpose="<u>lost bag</u>")


def report_of(api, answer):
    return api.http.get(f"/identifications/{answer['id']}/report").raise_for_status().text


def test_an_excerpt_shows_both_people_at_the_same_instants(api, answer):
    (probe,) = answer["probes"]
    pair = {"track_id": probe["track_id"], "other_track_id": probe["matches"][0]["track_id"]}
    reply = api.http.get(f"/identifications/{answer['id']}/excerpt", params=pair).raise_for_status()
    with av.open(io.BytesIO(reply.content)) as video:
        images = np.array([frame.to_ndarray(format="rgb24") for frame in video.decode()])
    height, width = images.shape[1:3]
    left, right = (images[:, height // 2, x].astype(float) for x in (width // 4, 3 * width // 4))
    assert min(left[:, 0].min(), right[:, 0].min()) > 180  # each side is centred on its red box
    true_s = 2 + np.arange(len(images)) / 15
    assert true_s[-1] > 5.7
    for side in (left, right):
        assert side[:, 1] / GREEN_PER_S == pytest.approx(true_s, abs=0.3)


def test_a_report_is_whole_in_itself_and_keeps_names_as_text(api, answer):
    (probe,) = answer["probes"]
    verdict = {"track_id": probe["track_id"], "other_track_id": probe["matches"][4]["track_id"]}
    api.http.post("/reviews", json=verdict | {"verdict": "reject"}, headers=api.key("review"))
    report = report_of(api, answer)

    addresses = re.findall(r'(?:src|href|poster)="([^"]*)"', report)
    assert all(each.startswith("data:") for each in addresses)
    videos = [b64decode(each.partition(",")[2]) for each in addresses if each.startswith("data:video/mp4")]
    assert [b"avc1" in each for each in videos] == [True] * 4  # the nearest three, and the one reviewed
    for text in (
        "{{ 7 * 7 }}&lt;script&gt;.mp4, 0.0 to 3.9 s",
        "&lt;u&gt;lost bag",
        "Camera &lt;b&gt;</dt><dd>Searched",
        "Camera c</dt><dd>No footage of that time",
        "Rejected</span> <small>by review,",
        "2026-05-01 12:00:02.0 UTC",
        api.get(f"/clips/{answer['clip_id']}")["sha256"],
    ):
        assert text in report
    assert "identification.exported" in [
        each["action"] for each in api.items("/audit", scene=answer["scene"])
    ]


def test_a_report_says_what_is_gone_and_shows_nothing_erased(api, answer):
    best = answer["probes"][0]["matches"][0]
    with api.inside.db.write() as session:  # as a new analysis does
        session.execute(sa.delete(TrackRow).where(TrackRow.id == best["track_id"]))
    assert "No excerpt. There is no such track." in report_of(api, answer)
    api.http.delete(f"/clips/{best['clip_id']}").raise_for_status()
    assert not re.search("<video|script&gt;", report_of(api, answer))


def test_what_is_refused(api, scene, answer):
    address = f"/identifications/{answer['id']}"
    problem(api.http.get(f"{address}/report", headers=api.key("read", scenes=["another"])), 403)
    problem(api.http.get(f"{address}/report", headers=api.key("identify")), 403)
    pair = {"track_id": answer["track_id"], "other_track_id": answer["track_id"]}
    assert "no such pair" in problem(api.http.get(f"{address}/excerpt", params=pair), 404)
    waiting = api.send("/identify", nobody(), scene=scene, wait_s=0).json()
    assert "no answer yet" in problem(api.http.get(f"/identifications/{waiting['id']}/report"), 409)


def test_tracks_of_different_times_each_show_their_own_middle():
    plan = plan_excerpt(["a", "b"], Actor(1).track(0, 10), Actor(1).track(50, 52), 0)
    assert not plan.in_step
    assert [side.times_s.mean() for side in plan.sides] == pytest.approx([5, 51], abs=0.1)


def test_nobody_is_outlined_while_out_of_view():
    gapped = Track.concatenate([Actor(1).track(0, 1), Actor(1).track(3, 4)])
    whole, side = plan_excerpt(["a", "b"], Actor(1).track(), gapped, 0).sides
    assert whole.boxes[:, 3].all() and side.framings[:, 3].all()
    assert not side.boxes[(side.times_s > 1.2) & (side.times_s < 2.7)].any()


@pytest.mark.parametrize(
    ("probability", "figure", "words"),
    [
        (1, ">99%", "Almost certainly the same person"),
        (0.5, "50%", "Could be the same person, or not"),
        (0, "<1%", "Almost certainly someone else"),
    ],
)
def test_probabilities_in_words(probability, figure, words):
    assert (chance(probability), likelihood(probability)) == (figure, words)
