"""Training the network that says how each person looks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from rich.progress import track
from torch import Tensor
from torch.nn import functional

from crossview.arrays import Floats
from crossview.tracking.boxes import around, centres, intersection
from crossview.tracking.looks import portraits
from crossview.tracking.looks_module import Looks
from lab.tracking.films import Film
from lab.train.optimiser import Batch, Optimiser, half_precision, with_channels_last

_LEAST_SHOWN, _PLAIN_VIEW = 0.08, 0.42  # see `Film.shown`
_BOX_NOISE = 0.02  # in heights, like the detector's
_FILMS_A_STEP, _PORTRAITS_A_FILM = 4, 48
_RATE = 6e-3


class _Album(NamedTuple):
    """N portraits from one film."""

    images: Tensor
    people: Tensor
    frames: Tensor
    clarity: Tensor


class _Contrast(torch.nn.Module):
    """The loss: a portrait should pick out its own person in each other frame of its film."""

    def __init__(self) -> None:
        super().__init__()
        self.looks = with_channels_last(Looks())

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        people, frames = batch["people"], batch["frames"]
        with half_precision(batch["images"]):
            rows = self.looks(batch["images"].flatten(0, 1)).unflatten(0, people.shape)
        looks, clarity = functional.normalize(rows, dim=-1), batch["clarity"]
        odds = 16 * (looks @ looks.mT - 0.6)
        same = people[:, :, None] == people[:, None]
        weights = clarity[:, :, None] * clarity[:, None] * (frames[:, :, None] != frames[:, None])
        alike, unlike = (part / part.sum() for part in (weights * same, weights * ~same))
        others = odds.masked_fill(same, -30).logsumexp(-1, keepdim=True)
        return {
            "ranking": (alike * functional.softplus(others - odds)).sum(),
            "deciding": (alike * functional.softplus(-odds) + unlike * functional.softplus(odds)).sum(),
            "clarity": 12 * functional.mse_loss(rows.norm(dim=-1), clarity),
        }


def train_looks(films: Iterable[Film], steps: int) -> Looks:
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    albums = [album for film in films if len((album := _album(rng, film)).images) >= _PORTRAITS_A_FILM / 2]
    contrast = _Contrast()
    optimiser = Optimiser(contrast, _RATE)
    for step in track(range(steps), "Learning looks"):
        optimiser.pace.fill_(min(step / 50, 1, 2 * (1 - step / steps)))
        chosen = [_varied(albums[index]) for index in rng.integers(len(albums), size=_FILMS_A_STEP)]
        optimiser.step(dict(zip(_Album._fields, map(torch.stack, zip(*chosen, strict=True)), strict=True)))
    looks: Looks = contrast.looks
    return looks.eval()


def _album(rng: np.random.Generator, film: Film) -> _Album:
    """Each person twice in each frame that shows them, as a detector might box them."""

    def taken() -> Iterator[tuple[np.ndarray, ...]]:
        for frame, image in enumerate(film.images):
            people = np.flatnonzero(film.shown[frame] > _LEAST_SHOWN)
            clarity = np.minimum(film.shown[frame, people] / _PLAIN_VIEW, 0.95)
            for boxes in (film.boxes[frame, people], film.glimpses[frame, people]):
                inside = intersection(_jittered(rng, boxes), np.array([0, 0, *image.shape[1::-1]]))
                yield portraits(image, inside), people, np.full(len(people), frame), clarity

    return _Album(*(torch.from_numpy(np.concatenate(part)) for part in zip(*taken(), strict=True)))


def _jittered(rng: np.random.Generator, boxes: Floats) -> Floats:
    noise = _BOX_NOISE * boxes[:, 3:] * rng.standard_t(4, boxes.shape).clip(-6, 6)
    return around(centres(boxes) + 0.6 * noise[:, :2], np.maximum(boxes[:, 2:] + 1.5 * noise[:, 2:], 2))


def _varied(album: _Album) -> _Album:
    """Some portraits, recoloured together as another film would be, and each a little as real light would."""
    count = _PORTRAITS_A_FILM
    rows = torch.randperm(max(len(album.images), count))[:count] % len(album.images)
    images = album.images[rows].float()
    mixing = torch.eye(3)[torch.randperm(3) if torch.rand(()) < 0.2 else torch.arange(3)]
    mixing = (mixing + 0.08 * torch.randn(3, 3)) * (0.2 * torch.randn(())).exp()
    unrest = torch.rand(())
    gains = (unrest * (0.2 * torch.randn(count, 1, 1, 1) + 0.04 * torch.randn(count, 1, 1, 3))).exp()
    haze = 25 * torch.rand(()) ** 2 + 4 * unrest * torch.randn(count, 1, 1, 1)
    images = images @ mixing * gains + haze + 4 * torch.rand(()) * torch.randn(*images.shape[1:])
    images = torch.where(torch.rand(count, 1, 1, 1) < 0.5, images.flip(2), images)
    return _Album(images.clamp(0, 255), *(truth[rows] for truth in album[1:]))
