import numpy as np
import pytest
import torch

from crossview.models import Runtime
from crossview.tracking.evidence import candidates
from crossview.tracking.footage import Footage
from crossview.tracking.judging import log_odds, shipped_stages
from crossview.tracking.looks import cosines, load_looks, portraits
from crossview.tracking.runs import Runs
from lab.tracking.films import Film
from lab.tracking.lessons import Lesson
from lab.tracking.links import train_links
from lab.tracking.looks import train_looks

COLOURS = [(200, 40, 40), (40, 40, 200), (40, 160, 40)]


@pytest.fixture(scope="module")
def film():
    """Three coloured blocks that drift across a grey wall."""
    boxes = np.array(
        [[[20 + 90 * person + 2 * frame, 30, 30, 90] for person in range(3)] for frame in range(30)]
    )
    images = [np.full((180, 320, 3), 128, np.uint8) for _ in boxes]
    for image, people in zip(images, boxes, strict=True):
        for (left, top, width, height), colour in zip(people, COLOURS, strict=True):
            image[top : top + height, left : left + width] = colour
    return Film(np.arange(30) / 10, images, 1.0 * boxes, 1.0 * boxes, np.full((30, 3), 0.45))


def test_links_are_learned_from_a_films_truth_in_the_form_that_ships(film):
    def detector(frames):
        known = [id(image) for image in film.images]
        return [np.column_stack([film.boxes[known.index(id(frame))], [0.99, 0.98, 0.97]]) for frame in frames]

    lesson = Lesson.of(film, Footage(film.times_s, film.images, detector, load_looks(Runtime(threads=1))))
    np.testing.assert_array_equal(lesson.people, [0, 1, 2] * len(lesson.table.times_s))
    stages, runs = train_links([lesson] * 2, [80]), Runs.single(lesson.table)
    pairs = candidates(runs)
    same = lesson.people[pairs.tails] == lesson.people[pairs.heads]
    np.testing.assert_array_equal(lesson.answers(runs, pairs), same)
    np.testing.assert_array_equal(log_odds(runs, pairs, stages) > 0, same)
    assert [layer.shape for stage in stages for layer in stage] == [
        layer.shape for stage in shipped_stages() for layer in stage
    ]


def test_looks_are_learned_from_a_films_truth(film):
    module = train_looks([film], steps=12).train()  # its running statistics have had no time to settle
    images = np.concatenate([portraits(film.images[frame], film.boxes[frame]) for frame in (0, -1)])
    first, last = module(torch.from_numpy(images)).detach().numpy().reshape(2, 3, -1)
    assert cosines(first[:, None], last).argmax(1).tolist() == [0, 1, 2]
