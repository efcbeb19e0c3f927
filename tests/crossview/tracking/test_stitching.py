import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from crossview.analysis import PIECE_S, pieces, stitch
from crossview.track import Track


def standing(left, start_s, end_s):
    times_s = np.arange(np.ceil(10 * start_s), np.ceil(10 * end_s)) / 10
    tails = [(17, 2), (17,), (17, 3), (17,), (), (1,), (1,)]
    boxes = np.tile([left, 0, 40.0, 100], (len(times_s), 1))
    return Track("test", times_s, boxes, *(np.zeros((len(times_s), *tail)) for tail in tails))


def spans(tracks):
    return [(track.boxes[0, 0], track.start_s, track.end_s) for track in tracks]


@given(st.floats(0.1, 100))
def test_people_come_through_any_number_of_pieces_whole(duration_s):
    cuts = [(start_s, min(end_s, duration_s)) for start_s, end_s in pieces(duration_s)]
    assert max(end_s - start_s for start_s, end_s in cuts) < PIECE_S + 1
    analysed = ([standing(left, *cut) for left in (0, 200)[:: (-1) ** n]] for n, cut in enumerate(cuts))
    tracks = stitch(analysed)
    assert len(tracks) == 2
    for track in tracks:
        np.testing.assert_array_equal(track.times_s, standing(0, 0, duration_s).times_s)
        assert np.ptp(track.boxes[:, 0]) == 0


def test_tracks_that_could_be_confused_stay_apart_and_never_overlap():
    tracks = stitch([[standing(0, 0, 9), standing(6, 0, 9)], [standing(3, 8, 16)]])
    assert spans(tracks) == [(0, 0, 8.4), (6, 0, 8.4), (3, 8.5, 15.9)]


def test_an_empty_piece_parts_wide_tracks_but_not_a_cropped_clips():
    analysed = [[standing(0, 0, 8)], [], [standing(0, 16, 24)]]
    assert spans(stitch(analysed)) == [(0, 0, 7.9), (0, 16, 23.9)]
    assert spans(stitch(analysed, "person")) == [(0, 0, 23.9)]
    assert stitch([[], []], "person") == []
