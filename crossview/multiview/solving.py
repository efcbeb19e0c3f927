"""Least squares over a skeleton, from what is believed about its joints and its bones."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crossview.arrays import Floats
from crossview.skeleton import JOINTS, PARENTS


@dataclass(frozen=True, eq=False)
class Beliefs:
    """Normal equations for how far each of [T, J] points or vectors should move.

    Attributes:
        precision: [T, J, 3, 3].
        pull: [T, J, 3, 1].
    """

    precision: Floats
    pull: Floats

    @classmethod
    def none(cls, count: int) -> Self:
        return cls(np.zeros((count, JOINTS, 3, 3)), np.zeros((count, JOINTS, 3, 1)))

    def add(self, span: slice, weight: Floats, slope: Floats, miss: Floats) -> None:
        """Believe, with a weight [T, J], that `slope` [T, J, N, 3] times the move is `miss` [T, J, N]."""
        weighted = weight[..., None, None] * slope.swapaxes(-1, -2)
        self.precision[span] += weighted @ slope
        self.pull[span] += weighted @ miss[..., None]


def best_move(joints: Beliefs, bones: Beliefs) -> Floats:
    """The move [T, J, 3] of the joints that suits both best. A bone leads to a joint from its parent.

    A skeleton is a tree, so each joint can be folded into its parent, and then read back from it.
    """
    precision, pull, freedoms = joints.precision.copy(), joints.pull.copy(), {}
    for joint in range(JOINTS - 1, 0, -1):
        stiffness, tug = bones.precision[:, joint], bones.pull[:, joint]
        freedoms[joint] = np.linalg.inv(precision[:, joint] + stiffness)
        passed_on = stiffness @ freedoms[joint]
        pull[:, joint] += tug
        precision[:, PARENTS[joint]] += passed_on @ precision[:, joint]
        pull[:, PARENTS[joint]] += passed_on @ pull[:, joint] - tug
    move = np.empty_like(pull)
    move[:, 0] = np.linalg.solve(precision[:, 0], pull[:, 0])
    for joint in range(1, JOINTS):
        dragged = bones.precision[:, joint] @ move[:, PARENTS[joint]]
        move[:, joint] = freedoms[joint] @ (pull[:, joint] + dragged)
    return move[..., 0]
