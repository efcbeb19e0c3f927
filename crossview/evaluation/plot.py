"""The CMC curves as a picture."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from crossview.evaluation.cmc import RANKS
from crossview.evaluation.tables import Tables


def draw_curves(tables: Tables, path: Path) -> None:
    """Draw Tables 1 and 2 side by side, in the format that the file's suffix names."""
    figure = Figure((11, 4.5), layout="constrained")
    panels = {"Pose, by its confidence": tables.confidence, "Cues": tables.cues}
    for place, (title, curves) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(1, len(panels), place)
        for name, curve in curves.items():
            axes.plot(np.arange(len(curve.rate)) + 1, curve.rate, marker=".", label=name)
        axes.set(title=title, xlabel="Rank", ylabel="Probes matched (%)", xticks=RANKS, ylim=(0, 102))
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    figure.savefig(path, dpi=130)
