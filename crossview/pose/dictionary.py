"""The dictionary of 3D poses. `lab.dictionary` learns it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from safetensors.numpy import load_file

from crossview.arrays import Floats

DICTIONARY_PATH = Path(__file__).parents[1] / "weights" / "dictionary.safetensors"


@dataclass(frozen=True, eq=False)
class Dictionary:
    """Basis poses, and the limb lengths of the poses that they were learned from.

    Attributes:
        basis: [K, J, 3] in metres. The first is the mean pose, so its coefficient is the body's size.
            The others are sparse departures from it, scaled to a mean absolute coefficient of one.
        lengths: [J] in metres.
    """

    basis: Floats
    lengths: Floats

    @classmethod
    def load(cls) -> Self:
        return cls(**load_file(DICTIONARY_PATH))

    def poses(self, coefficients: Floats) -> Floats:
        """Eq. 5: the poses [T, J, 3] with coefficients [T, K]."""
        return (coefficients @ self.basis.reshape(len(self.basis), -1)).reshape(len(coefficients), -1, 3)
