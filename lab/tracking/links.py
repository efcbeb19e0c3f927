"""Training the networks that judge links, on the pairs that they themselves come to weigh."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from rich.progress import track
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax
from torch import nn
from torch.nn import functional

from crossview.arrays import Bools, Floats, Ints
from crossview.tracking.boxes import intersection, overlap
from crossview.tracking.evidence import Pairs
from crossview.tracking.footage import Footage
from crossview.tracking.judging import STAGES, Stage, log_odds, perceive, with_rivals
from crossview.tracking.linking import LONG_RUN, settle, shorter
from crossview.tracking.runs import Runs, Table
from lab.tracking.films import Film

_LEAST_FIT, _LEAST_SHOWN = 0.45, 0.04  # for a sighting to be of a person
_PAIRS_A_ROUND = 500  # that are kept to learn from, on average
_WIDTHS = (64, 32)
_BATCH, _RATE = 512, 4e-3
_DECAY = 3.5  # the costly mistakes are few, and with less the networks learn them by heart
_NOISE = 0.1  # added to the features, in their own spreads


@dataclass(frozen=True, eq=False)
class Lesson:
    """A film's sightings, with who [N] each one is, or -1 for nobody, and how much [N] of them is shown."""

    table: Table
    people: Ints
    shown: Floats

    @classmethod
    def of(cls, film: Film, footage: Footage) -> "Lesson":
        people, shown = [], []
        for moment, seen in footage.keys.items():
            whole = intersection(film.boxes[moment], np.array([0, 0, *footage.size]))
            fits = np.maximum(
                *(overlap(seen.boxes[:, None], boxes) for boxes in (whole, film.glimpses[moment]))
            )
            # A box round two people is of whichever shows more.
            worths = (fits + film.shown[moment]) * (fits > _LEAST_FIT) * (film.shown[moment] > _LEAST_SHOWN)
            rows, columns = linear_sum_assignment(worths, maximize=True)
            found = np.full(len(fits), -1)
            found[rows] = np.where(worths[rows, columns] > 0, columns, -1)
            people.append(found)
            shown.append(np.where(found >= 0, film.shown[moment, found], _LEAST_SHOWN))
        return cls(Table.of(footage), np.concatenate(people), np.concatenate(shown))

    def answers(self, runs: Runs, pairs: Pairs) -> Bools:
        """A run is whoever it mostly shows near the end at which it meets the other."""
        ages_s = self.table.times_s - self.table.times_s[:, None]
        whose = runs.present[..., None] & (
            self.people[runs.rows, None] == np.arange(-1, self.people.max() + 1)
        )
        people = (np.exp(-np.abs(ages_s)) @ (whose * self.shown[runs.rows, None] ** 2)).argmax(2) - 1
        tails, heads = (
            people[pairs.one, self.table.keys[pairs.tails]],
            people[pairs.other, self.table.keys[pairs.heads]],
        )
        return np.asarray((tails == heads) & (tails >= 0))


Round = tuple[Runs, Pairs, Bools]


def train_links(lessons: Sequence[Lesson], steps: Iterable[int]) -> list[Stage]:
    """Train once for each number of steps, on the rounds that the last networks lead to."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    stages: list[Stage] = []
    rounds: list[Round] = []
    for count in steps:
        fresh = [
            each
            for lesson in track([*lessons] * (2 if stages else 1), "Linking")
            for each in _rounds(rng, lesson, stages)
        ]
        rounds = fresh + rounds[::2]
        same = np.concatenate([same for *_, same in rounds])
        worth = np.concatenate([(shorter(runs, pairs) / LONG_RUN).clip(0.1, 1) for runs, pairs, _ in rounds])
        stages = []
        odds: list[Floats] = [np.zeros(0)] * len(rounds)
        for _ in range(STAGES):
            features = [
                with_rivals(runs, pairs, before) if stages else pairs.features
                for (runs, pairs, _), before in zip(rounds, odds, strict=True)
            ]
            stages.append(_fit(np.concatenate(features), same, worth, count))
            odds = [perceive(stages[-1], rows) for rows in features]
    return stages


def _rounds(rng: np.random.Generator, lesson: Lesson, stages: Sequence[Stage]) -> list[Round]:
    """Link a film, with some sightings missed and its looks less telling, and keep some of the rounds."""
    rounds = []

    def judge(runs: Runs, pairs: Pairs) -> Floats:
        same = lesson.answers(runs, pairs)
        # The first rounds have most of the pairs and the least to teach.
        if rng.random() < min(_PAIRS_A_ROUND / (len(same) + 1), 0.7):
            rounds.append((runs, pairs, same))
        if stages:
            return log_odds(runs, pairs, stages) + rng.normal(0, 0.5, len(same))
        steps = lesson.table.keys[pairs.heads] - lesson.table.keys[pairs.tails]
        return np.where(same, rng.normal(4, 1, len(same)) - np.log(steps), -9)

    runs = Runs.single(_blurred(rng, lesson))
    settle(replace(runs, rows=runs.rows[rng.random(len(runs.rows)) > 0.08 * rng.random() ** 2]), judge)
    return rounds


def _blurred(rng: np.random.Generator, lesson: Lesson) -> Table:
    """Looks as they would be for strangers in real light: the network has met the training cast before.

    Some people become another's double, all have something in common, and the light changes across the frame.
    """
    table, people = lesson.table, lesson.people + 1
    lengths = np.linalg.norm(table.seen.looks, axis=1, keepdims=True)
    looks, size = table.seen.looks / lengths, table.seen.looks.shape[1]
    weights = (people == np.arange(people.max(initial=0) + 1)[:, None]) * lesson.shown**2
    usual = weights @ looks / (weights.sum(1, keepdims=True) + 1e-9)
    wanted = usual.copy()
    for person, double in rng.integers(1, len(usual), (rng.integers(len(usual)), 2)):
        wanted[person] += rng.uniform(0.5, 1) * (wanted[double] - wanted[person])
    # A sighting moves as far as it looks like its person, so that a box round two stays a blend of both.
    shares = softmax(8 * looks @ usual[1:].T, axis=1)
    waves = np.sin(
        table.seen.boxes[:, :2] / table.size @ rng.normal(0, 5, (2, size)) + rng.uniform(0, 7, size)
    )
    looks += shares @ (wanted - usual)[1:] + 0.12 * rng.random() ** 2 * rng.normal(size=size)
    looks += 0.15 * rng.random() * waves
    looks *= lengths / np.linalg.norm(looks, axis=1, keepdims=True)
    return replace(table, seen=replace(table.seen, looks=looks))


def _fit(features: Floats, same: Bools, worth: Floats, steps: int) -> Stage:
    mean, spread = features[::7].mean(0, np.float64), features[::7].std(0, np.float64) + 1e-3
    inputs = torch.from_numpy((features - mean.astype(np.float32)) / spread.astype(np.float32))
    targets = torch.from_numpy(same).float()
    sizes = (features.shape[1], *_WIDTHS, 1)
    layers = list(map(nn.Linear, sizes, sizes[1:]))
    network = nn.Sequential(*(part for layer in layers for part in (layer, nn.ReLU())))[:-1]
    optimiser = torch.optim.AdamW(network.parameters(), _RATE, weight_decay=_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, steps, pct_start=0.1)
    noise = torch.randn(20 * _BATCH, inputs.shape[1])
    needs = torch.ones(len(inputs))
    for _ in range(4):
        # Most pairs are plain. Drawing those seldom, and weighting them up, leaves the chances honest.
        drawn = torch.multinomial(
            needs * torch.from_numpy(worth), steps // 4 * _BATCH, replacement=True
        ).view(-1, _BATCH)
        weights = 0.2 / needs
        for rows in drawn:
            optimiser.zero_grad()
            odds = network(inputs[rows] + _NOISE * noise[torch.randint(len(noise), (_BATCH,))])[:, 0]
            torch.autograd.backward(
                functional.binary_cross_entropy_with_logits(odds, targets[rows], weights[rows])
            )
            optimiser.step()
            schedule.step()
        with torch.no_grad():
            needs = 0.03 + (network(inputs)[:, 0].sigmoid() - targets).abs().sqrt()
    matrices = [torch.cat([layer.weight.T, layer.bias[None]]).detach().double().numpy() for layer in layers]
    matrices[0][:-1] /= spread[:, None]
    matrices[0][-1] -= mean @ matrices[0][:-1]
    return [np.ascontiguousarray(matrix, np.float32) for matrix in matrices]
