"""Everything that a film is made from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from crossview.arrays import Floats
from lab.mocap import Split, load_takes
from lab.render.avatars import Avatar, load_avatars
from lab.render.motion import Repertoire
from lab.render.places import load_photographs


@dataclass(frozen=True, eq=False)
class Cast:
    avatars: list[Avatar]
    repertoire: Repertoire
    photos: list[Floats]

    @classmethod
    def load(cls, source: Path, split: Split, cell_m: float = 0.033) -> Self:
        """Read a folder that holds `avatars` and `mocap`. Whole scenes look better with a finer `cell_m`."""
        avatars = load_avatars(source / "avatars", split, cell_m)
        return cls(avatars, Repertoire(load_takes(source / "mocap", split)), load_photographs())

    @property
    def suits(self) -> list[Avatar]:
        """The avatars in business dress, nearly all of it dark."""
        return [avatar for avatar in self.avatars if avatar.name.endswith("_Busi")]
