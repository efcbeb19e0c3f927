"""The fusion away from the studio: `python -m lab.multiview.field SOURCE`.

Each held-out person is filmed by three of training's cameras: worn or fixed, near or far, rolled, cut off
by the frame or hidden by others, and each at its own frame rate.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import typer
from rich.progress import track

from crossview.arrays import Floats
from crossview.matching.signature import RATE_HZ
from crossview.methods import Method, MethodName, load_method
from crossview.models import Runtime
from crossview.tracking.crops import Crops
from lab.multiview.fusion import errors_by_views
from lab.render.actors import animate
from lab.render.cast import Cast
from lab.render.shots import Shot
from lab.train.episodes import FRAMES, MIXES, Event

_FOCAL_PX = 500


def event_errors(method: Method, cast: Cast, seed: int) -> dict[str, float]:
    """One event's errors in millimetres, by the number of views, while all three cameras film."""
    event = Event(np.random.default_rng(seed), cast, 1, replace(MIXES["poses"], frames=FRAMES))
    [person], [movement] = event.people, event.movements
    tracks = method.describe([_crops(*event.film(person, movement)) for _ in range(3)])
    from_s, to_s = max(each.start_s for each in tracks), min(each.end_s for each in tracks)
    views = {
        str(at): [each[(each.times_s >= from_s) & (each.times_s <= to_s)]] for at, each in enumerate(tracks)
    }
    ticks = np.arange(round(to_s * RATE_HZ) + 1)
    return errors_by_views(views, animate(person, movement(event.playback * ticks / RATE_HZ)).joints, RATE_HZ)


def _crops(times_s: Floats, shot: Shot) -> Crops:
    windows = _FOCAL_PX * shot.windows
    return Crops(times_s, windows, windows, shot.images)


def main(source: Path, events: int = 60, method: MethodName = "learned") -> None:
    """Print the mean error by the number of views fused."""
    cast, loaded = Cast.load(source, "held-out"), load_method(method, Runtime())
    errors = [event_errors(loaded, cast, seed) for seed in track(range(events), "Fusing")]
    for name in errors[0]:
        print(f"{name}: {np.mean([each[name] for each in errors]):.1f} mm")


if __name__ == "__main__":
    typer.run(main)
