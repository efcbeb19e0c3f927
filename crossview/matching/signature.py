"""A track made ready for comparison, and its place in a scene."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from safetensors.numpy import load, save

from crossview.arrays import Bools, Floats
from crossview.track import Track
from crossview.vectors import directions, lengths, ratio

RATE_HZ = 15
STEP_S = 1 / RATE_HZ
LONGEST_BRIDGE_S = 0.25  # moments further apart have a gap between them


class Rows(NamedTuple):
    """What the timed cues compare, at T instants: motion [T, M], pose [T, J, 3], confidence [T, J]."""

    motion: Floats
    pose: Floats
    confidence: Floats

    @property
    def seen(self) -> Bools:
        """[T] whether anything was made out."""
        return np.asarray(self.motion.any(1) | self.confidence.any(1))

    def cut(self, start: int, stop: int) -> "Rows":
        return Rows(self.motion[start:stop], self.pose[start:stop], self.confidence[start:stop])

    def widened(self) -> "Rows":
        """In single precision."""
        return Rows(*(array.astype(np.float32) for array in self))

    def towards(self, later: "Rows", share: Floats) -> "Rows":
        """Interpolate by `share` [T] or [1]. A missing joint does not pull on a seen one."""
        share = share.astype(np.float32)[:, None]
        confidence = self.confidence + share * (later.confidence - self.confidence)
        pull = ratio(share * later.confidence, confidence)[..., None]
        return Rows(
            self.motion + share * (later.motion - self.motion),
            self.pose + pull * (later.pose - self.pose),
            confidence,
        )


@dataclass(frozen=True, eq=False, slots=True)
class Signature:
    """A track on its clip's uniform grid, where step k is k / `RATE_HZ` seconds after the first frame.

    Attributes:
        first: The step of the first row.
        rows: In half precision, with weight 0 in gaps.
        mean_motion: [M] the weighted mean of the motion rows' directions.
        appearance: [A] the direction of the summed appearance rows.
        appearance_s: Their total weight, in seconds.
        end_boxes: [2, 4] the first and the last box.
    """

    version: str
    first: int
    rows: Rows
    mean_motion: Floats
    appearance: Floats
    appearance_s: float
    end_boxes: Floats

    @classmethod
    def of(cls, track: Track) -> Self:
        first, last = round(track.start_s * RATE_HZ), round(track.end_s * RATE_HZ)
        times_s = np.arange(first, last + 1) * STEP_S
        position = np.interp(times_s, track.times_s, np.arange(len(track)))
        before, after = np.floor(position).astype(int), np.ceil(position).astype(int)
        nearest = np.rint(position).astype(int)
        in_gap = track.times_s[after] - track.times_s[before] > LONGEST_BRIDGE_S
        before, after = np.where(in_gap, nearest, before), np.where(in_gap, nearest, after)
        seen = (~in_gap | (np.abs(track.times_s[nearest] - times_s) <= STEP_S / 2))[:, None]

        earlier, later = (
            Rows(seen * track.motion[at], track.pose[at], seen * track.confidence[at])
            for at in (before, after)
        )
        rows = earlier.towards(later, position % 1)
        looks = seen * track.appearance[nearest].astype(np.float32)
        total = looks.sum(0)
        return cls(
            track.version,
            first,
            Rows(*(array.astype(np.float16) for array in rows)),
            mean_motion=ratio(rows.motion.sum(0), lengths(rows.motion).sum()).astype(np.float32),
            appearance=directions(total),
            appearance_s=float(lengths(looks).sum()) * STEP_S if total.any() else 0.0,
            end_boxes=track.boxes[[0, -1]],
        )

    def to_bytes(self) -> bytes:
        """The stored form: safetensors. Stored ones must be discarded if `of` comes to give another."""
        arrays = {name: getattr(self, name) for name in ("mean_motion", "appearance", "end_boxes")}
        arrays["numbers"] = np.array([self.first, self.appearance_s])
        arrays["version"] = np.frombuffer(self.version.encode(), np.uint8)
        return save(
            {name: np.ascontiguousarray(array) for name, array in (arrays | self.rows._asdict()).items()}
        )

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        arrays = load(stored)
        version, (first, appearance_s) = (
            arrays.pop("version").tobytes().decode(),
            arrays.pop("numbers").tolist(),
        )
        rows = Rows(*map(arrays.pop, Rows._fields))
        return cls(version, int(first), rows, appearance_s=appearance_s, **arrays)

    def __len__(self) -> int:
        return len(self.rows.motion)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (*self.rows, self.mean_motion, self.appearance, self.end_boxes))

    def resembles(self, other: "Signature") -> tuple[Floats, Floats]:
        """The appearance distance and its evidence."""
        return 1 - self.appearance @ other.appearance, np.minimum(self.appearance_s, other.appearance_s)

    def beside(self, other: "Signature", shift_s: float) -> tuple[Rows, Rows]:
        """Both tracks' rows at their shared instants, if this clip starts `shift_s` into the other's."""
        lag = round(self.first + shift_s * RATE_HZ - other.first, 3)  # row 0 here is row `lag` there
        whole = math.ceil(lag)
        share = whole - lag
        start = max(whole, 0)
        stop = max(min(whole + len(self) - (share > 0), len(other)), start)
        own = self.rows.cut(start - whole, stop - whole + (share > 0)).widened()
        if share:
            own = own.cut(0, -1).towards(own.cut(1, len(self)), np.array([share]))
        return own, other.rows.cut(start, stop).widened()


class Placed(NamedTuple):
    """A signature in a scene. `start_s` is the scene time of its clip's first frame."""

    signature: Signature
    camera: str
    start_s: float

    @property
    def enters_s(self) -> float:
        """The scene time of the track's first instant."""
        return self.start_s + self.signature.first * STEP_S

    @property
    def leaves_s(self) -> float:
        """The scene time of its last instant."""
        return self.enters_s + (len(self.signature) - 1) * STEP_S

    def during(self, from_s: float, to_s: float) -> "Placed":
        """The part between two scene times that it overlaps, with the whole track's appearance."""
        signature = self.signature
        start = min(max(round((from_s - self.enters_s) * RATE_HZ), 0), len(signature) - 1)
        stop = max(round((to_s - self.enters_s) * RATE_HZ), start + 1)
        rows = signature.rows.cut(start, stop)
        return self._replace(signature=replace(signature, first=signature.first + start, rows=rows))
