import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from cli.main import app
from lab.render.encode import write_video

SAMPLES = sorted((Path(__file__).parents[2] / "samples" / "pairs").glob("*.mp4"))[:8]


@pytest.fixture
def pairs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pairs").mkdir()
    for number, video in enumerate(SAMPLES):
        shutil.copy(video, tmp_path / "pairs" / f"{number // 2}_{'ab'[number % 2]}.mp4")
    return tmp_path / "pairs"


def evaluate(*arguments):
    return CliRunner().invoke(app, ["evaluate", *map(str, arguments)])


@pytest.mark.parametrize(
    ("method", "weightings"),
    [("paper", ["Pose", "Pose+2D", "Pose+3D", "Pose+T", "CPose"]), ("learned", ["Pose", "CPose"])],
)
def test_the_sample_pairs_are_matched(pairs, method, weightings):
    result = evaluate(pairs, "--method", method, "--json")
    found = json.loads(result.stdout)
    assert (found["method"], found["pairs"]) == (method, 4)
    assert list(found["confidence"]) == weightings
    fused = found["cues"]["motion + appearance + pose"]["rank1"]
    assert fused["low"] < fused["rate"] >= 75
    assert np.shape(found["weights"]["grid"]) == (7, 7)
    assert Path("cmc.png").read_bytes().startswith(b"\x89PNG")


def test_the_tables_print_and_an_empty_clip_is_named(pairs):
    write_video(pairs / "3_b.mp4", np.full((20, 128, 64, 3), 120, np.uint8), 25)
    (pairs / "._3_b.mp4").write_text("what macOS leaves")
    result = evaluate(pairs, "--plot", "curves.svg")
    assert f"Nobody was found in {pairs / '3_b.mp4'}" in result.stderr
    row = next(line for line in result.stdout.splitlines() if line.startswith("motion + appearance + pose"))
    assert row.rstrip().endswith("75.0 (30-95)")
    assert "<svg" in Path("curves.svg").read_text()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: [video.unlink() for video in list(folder.iterdir())], "at least two pairs"),
        (lambda folder: (folder / "1_b.mp4").unlink(), "1_a.mp4 has no partner 1_b"),
        (lambda folder: (folder / "1_c.mp4").touch(), "1_c.mp4 is not named like"),
        (lambda folder: (folder / "1_A.mov").touch(), "the same side of one pair"),
        (lambda folder: (folder / "0_a.mp4").write_text("no video"), "0_a.mp4: "),
    ],
)
def test_a_bad_folder_is_refused_with_its_cause(pairs, spoil, cause):
    spoil(pairs)
    result = evaluate(pairs)
    assert result.exit_code == 1
    assert cause in result.stderr
    assert not Path("cmc.png").exists()


@pytest.mark.parametrize("plot", ["curves.txt", "nowhere/curves.png"])
def test_a_plot_that_cannot_be_written_is_refused_before_the_work(pairs, plot):
    assert "--plot must" in evaluate(pairs, "--plot", plot).stderr
