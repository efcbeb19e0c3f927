"""What `crossview evaluate` does not print: decisions, calibration and, given the truth, joint error.

python -m lab.accuracy FOLDER... --method learned --plot calibration.png
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import typer
from matplotlib.figure import Figure
from rich.progress import track

from crossview.analysis import Analyser
from crossview.arrays import Floats
from crossview.evaluation.pairs import find_pairs
from crossview.matching import Gallery, Placed, Signature, rank
from crossview.methods import DEFAULT_METHOD, MethodName
from crossview.skeleton import Joint
from crossview.track import Track
from lab.render.pairs import FPS

Pair = list[Track | None]

_PROBABILITY_BINS = np.array([0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1.001])
_SKIN_BRIGHTNESS = (0.6, 0.7)
_CONFIDENCE_BINS = np.linspace(0, 1, 6)


def accuracy(folders: list[Path], method: MethodName = DEFAULT_METHOD, plot: Path | None = None) -> None:
    analyser, figure = Analyser(method), Figure(figsize=(5, 4.6), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey")
    for folder in folders:
        videos = find_pairs(folder)
        pairs: list[Pair] = [
            [next(iter(analyser.analyse(video, framing="person")), None) for video in pair]
            for pair in track(videos, folder.name, transient=True)
        ]
        print(f"{folder.name}, method {method}")
        axes.plot(*_decisions(pairs), "o-", label=folder.name)
        truths = [first.with_name(first.stem[:-2] + ".npz") for first, _ in videos]
        if all(truth.exists() for truth in truths):
            _joint_errors(pairs, truths)
    if plot:
        axes.set(xlabel="Stated probability of the first candidate", ylabel="Share that were right")
        axes.legend()
        figure.savefig(plot, dpi=110)


def _ask(pairs: list[Pair], side: int) -> Iterator[tuple[bool, bool, float, bool]]:
    """Ask for each clip of one side twice: among all of the other side, and among a half without its partner.

    Yields whether the partner is there, whether it came first, the first's probability, and whether a match.
    """
    probes, others = (
        {row: Placed(Signature.of(seen), str(at), 0) for row, pair in enumerate(pairs) if (seen := pair[at])}
        for at in (side, 1 - side)
    )
    for left_out in (None, 0, 1):
        rows = [row for row in others if row % 2 != left_out]
        gallery = Gallery.of([others[row] for row in rows])
        for row in (row for row in probes if left_out in (None, row % 2)):
            ranking = rank(probes[row], gallery, align="start", top_k=1)
            [first] = ranking.matches
            yield left_out is None, rows[first.index] == row, first.probability, ranking.outcome == "match"


def _decisions(pairs: list[Pair]) -> Floats:
    """Print the rates of decisions. Gives the calibration curve [2, N]: stated and true probabilities."""
    present, right, probability, matched = map(np.array, zip(*_ask(pairs, 0), *_ask(pairs, 1), strict=True))
    print(f"  first and a match: {(right & matched).sum() / (2 * len(pairs)):.1%}")
    print(f"  a match though absent: {matched[~present].mean():.1%}")
    bins = np.digitize(probability, _PROBABILITY_BINS)
    filled = [bins == each for each in np.unique(bins) if (bins == each).sum() >= 5]
    return np.array([(probability[some].mean(), right[some].mean()) for some in filled]).T


def _joint_errors(pairs: list[Pair], truths: list[Path]) -> None:
    """Distance to the true joints, relative to the pelvis and in the body's frame, with no fitting."""
    errors, confidences, groups = [], [], defaultdict(list)
    for pair, path in zip(pairs, truths, strict=True):
        with np.load(path) as truth:
            for seen in filter(None, pair):
                wrong_by = seen.pose - truth["pose"][np.rint(seen.times_s * FPS).astype(int)]
                errors.append(1000 * np.linalg.norm(wrong_by, axis=2)[:, Joint.NECK :].ravel())
                confidences.append(seen.confidence[:, Joint.NECK :].ravel())
                sex = "female" if "_F_" in str(truth["avatar"]) else "male"
                skin = ("darker", "middle", "lighter")[int(np.digitize(truth["skin"], _SKIN_BRIGHTNESS))]
                for group in ("all", sex, f"{skin} skin"):
                    groups[group].append(errors[-1].mean())
    for group, means in sorted(groups.items()):
        interval = 1.96 * np.std(means) / np.sqrt(len(means) / 2)  # a pair's two clips are not independent
        print(f"  joint error, {group}: {np.mean(means):.0f} +- {interval:.0f} mm over {len(means)} clips")
    error, bins = np.concatenate(errors), np.digitize(np.concatenate(confidences), _CONFIDENCE_BINS[1:-1])
    for each in np.unique(bins):
        low, high = _CONFIDENCE_BINS[each : each + 2]
        mean_mm, share = error[bins == each].mean(), np.mean(bins == each)
        print(f"  confidence {low:.1f} to {high:.1f}: {mean_mm:.0f} mm, {share:.0%} of joints")


if __name__ == "__main__":
    typer.run(accuracy)
