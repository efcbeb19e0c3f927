"""Training the networks that judge links, on the pairs that they themselves come to weigh."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import torch
from rich.progress import track
from torch import nn
from torch.nn import functional

from crossview.arrays import Bools, Floats
from crossview.tracking.evidence import Pairs
from crossview.tracking.judging import STAGES, Stage, log_odds, perceive, with_rivals
from crossview.tracking.linking import LONG_RUN, settle, shorter
from crossview.tracking.runs import Runs
from lab.tracking.lessons import Lesson

_PAIRS_A_ROUND = 500  # that are kept to learn from, on average
_WIDTHS = (64, 32)
_BATCH, _RATE = 512, 4e-3
_DECAY = 3  # the costly mistakes are few, and with less the networks learn them by heart
_NOISE = 0.1  # added to the features, in their own spreads


Round = tuple[Runs, Pairs, Bools]


def train_links(lessons: Sequence[Lesson], steps: Iterable[int]) -> list[Stage]:
    """Train once for each number of steps, on the rounds that the last networks lead to."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    stages: list[Stage] = []
    rounds: list[Round] = []
    for count in steps:
        passes = track([*lessons] * (2 if stages else 1), "Linking")
        rounds = [each for lesson in passes for each in _rounds(rng, lesson, stages)] + rounds[::2]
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
        # Before there is a network, the truth stands in for one, and prefers short gaps.
        steps = lesson.table.keys[pairs.heads] - lesson.table.keys[pairs.tails]
        return np.where(same, rng.normal(4, 1, len(same)) - np.log(steps), -9)

    runs = Runs.single(lesson.blurred(rng))
    settle(replace(runs, rows=runs.rows[rng.random(len(runs.rows)) > 0.08 * rng.random() ** 2]), judge)
    return rounds


def _fit(features: Floats, same: Bools, worth: Floats, steps: int) -> Stage:
    """One perceptron, to which each pair matters by its `worth`. It takes the features unscaled."""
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
        drawn = torch.multinomial(needs * torch.from_numpy(worth), steps // 4 * _BATCH, replacement=True)
        weights = 0.2 / needs
        for rows in drawn.view(-1, _BATCH):
            optimiser.zero_grad()
            odds = network(inputs[rows] + _NOISE * noise[torch.randint(len(noise), (_BATCH,))])[:, 0]
            loss = functional.binary_cross_entropy_with_logits(odds, targets[rows], weights[rows])
            torch.autograd.backward(loss)
            optimiser.step()
            schedule.step()
        with torch.no_grad():
            needs = 0.03 + (network(inputs)[:, 0].sigmoid() - targets).abs().sqrt()
    matrices = [torch.cat([layer.weight.T, layer.bias[None]]).detach().double().numpy() for layer in layers]
    matrices[0][:-1] /= spread[:, None]
    matrices[0][-1] -= mean @ matrices[0][:-1]
    return [np.ascontiguousarray(matrix, np.float32) for matrix in matrices]
