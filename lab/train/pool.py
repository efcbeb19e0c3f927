"""The episodes that training draws from, held on the training device."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
import typer

from crossview.cues.sizes import JOINT_FEATURES
from crossview.methods.learned import JOINTS_EVERY, joint_features
from crossview.models import Network
from lab.train.optimiser import Batch, Losses, Optimiser
from lab.train.shards import Shard, read_shard

_READERS = 3
_PATIENCE = 8  # draws that halve an episode's chance
_REREAD_EVERY = 8  # steps, when the folder holds more than the ring and nothing in it is new


class Pool:
    """A ring of episodes, refilled from a folder that a generator may still be adding to.

    Without `blazepose`, every crop is marked as one that it has not seen.
    """

    def __init__(self, folder: Path, blazepose: Network | None, device: str, capacity: int) -> None:
        self.added = 0
        self._folder, self._blazepose, self._device, self._capacity = folder, blazepose, device, capacity
        self._arrays: Batch = {}
        self._readers = ThreadPoolExecutor(_READERS)
        self._reading: deque[Future[Shard]] = deque()
        self._read: dict[Path, None] = {}  # least recently read first
        self._unread: list[Path] = []
        self._idle = 0
        self._draws = torch.zeros(capacity, device=device)

    def feed(
        self, optimiser: Optimiser, episodes: int, moments: Callable[[], slice] = lambda: slice(None)
    ) -> Callable[[], Losses]:
        """A function that takes one step, on those moments of this many episodes."""
        while self.added < episodes:
            if not self.refill(wait=True):
                raise typer.BadParameter(f"{self._folder} holds fewer than {episodes} episodes")
        take_step = optimiser.step_for(self.draw(episodes, moments()))

        def step() -> Losses:
            self.refill()
            return take_step(self.draw(episodes, moments())) | {"_episodes_read": torch.tensor(self.added)}

        return step

    def refill(self, wait: bool = False) -> bool:
        """Take in a shard if one has been read, and start reading more. Says whether it took one."""
        self._idle += 1
        if not self._unread and (wait or self._idle % _REREAD_EVERY == 0):
            self._unread = sorted(set(self._folder.glob("*.npz")) - self._read.keys(), reverse=True)
            if not self._unread and self.added > self._capacity:
                self._unread = [next(iter(self._read))]
        while self._unread and len(self._reading) < _READERS:
            path = self._unread.pop()
            self._read[path] = self._read.pop(path, None)
            self._reading.append(self._readers.submit(read_shard, path))
        if not self._reading or not (wait or self._reading[0].done()):
            return False
        self._add(self._reading.popleft().result())
        return True

    def draw(self, episodes: int, moments: slice = slice(None)) -> Batch:
        """Favours the least used, or the first episodes to arrive would be learned by heart."""
        chosen = torch.multinomial(1 / (self._draws[: self.added] + _PATIENCE), episodes)
        self._draws[chosen] += 1
        return {name: array[chosen, :, moments].flatten(0, 1) for name, array in self._arrays.items()}

    def _add(self, shard: Shard) -> None:
        images = shard["images"][:, :, ::JOINTS_EVERY]
        shard["joints"] = np.zeros((*shard["times_s"].shape, JOINT_FEATURES), np.float16)
        if self._blazepose:
            rows = joint_features(*self._blazepose(images.reshape(-1, *images.shape[3:])))
            shard["joints"][:, :, ::JOINTS_EVERY] = rows.reshape(*images.shape[:3], -1)
        slots = torch.arange(self.added, self.added + len(images), device=self._device) % self._capacity
        for name, array in shard.items():
            values = torch.from_numpy(array).to(self._device)
            if name not in self._arrays:
                self._arrays[name] = values.new_empty(self._capacity, *values.shape[1:])
            self._arrays[name][slots] = values
        self._draws[slots] = 0
        self.added += len(images)
