import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import save_file
from typer.testing import CliRunner

from cli.main import app
from crossview.skeleton import JOINT_NAMES
from lab.render.encode import write_video
from tests.poses import FPS, error_mm, known_poses
from tests.stick_rig import ROOM, poses_csv, write_take

BOXING = known_poses("boxing")[1]
BETWEEN = (BOXING[1:] + BOXING[:-1])[::2] / 2  # poses that no training frame shows


def regress(*arguments):
    return CliRunner().invoke(app, ["regress", *map(str, arguments)])


def fit(rig, take, model, *more):
    return regress("fit", take, "--background", rig / "empty", "-o", model, *more)


def predicted(model, take):
    result = regress("predict", model, take)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rig")
    for name, poses in {"empty": None, "train": BOXING, "test": BETWEEN}.items():
        write_take(folder / name, poses)
    assert fit(folder, folder / "train", folder / "model").exit_code == 0
    return folder


@pytest.fixture
def take(rig, tmp_path):
    return shutil.copytree(rig / "train", tmp_path / "take")


@pytest.mark.parametrize("feature", ["cp-sift", "sift", "raw"])
def test_a_fitted_rig_finds_poses_that_it_has_not_seen(rig, tmp_path, feature):
    assert fit(rig, rig / "train", tmp_path / "model", "--feature", feature).exit_code == 0
    found = predicted(tmp_path / "model", rig / "test")
    assert error_mm(found["pose"], BETWEEN) < 0.6 * error_mm(BOXING.mean(0), BETWEEN)
    assert tuple(found["joint_names"]) == JOINT_NAMES
    assert found["views"] == [2] * len(BETWEEN)
    np.testing.assert_allclose(found["times_s"], np.arange(len(BETWEEN)) / FPS, atol=1e-3)


def test_an_unfamiliar_action_has_less_confidence(rig, tmp_path):
    walk = write_take(tmp_path / "walk", known_poses("walk")[1][:10])
    familiar, strange = (np.array(predicted(rig / "model", t)["confidence"]) for t in (rig / "test", walk))
    assert 0 < strange.mean() < familiar.mean() - 0.05 < 1


@pytest.mark.parametrize(
    ("name", "start"), [("a.trc", "PathFileType"), ("a.BVH", "HIERARCHY"), ("a.json", "{")]
)
def test_the_output_takes_the_form_of_its_name(rig, tmp_path, name, start):
    assert regress("predict", rig / "model", rig / "test", "-o", tmp_path / name).exit_code == 0
    assert (tmp_path / name).read_text().startswith(start)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda take: (take / "side.mp4").unlink(), "the rig has 2 views (front, side), but"),
        (lambda take: shutil.copy(take / "side.mp4", take / "top.mp4"), "has 3 (front, side, top)"),
        (lambda take: shutil.copy(take / "side.mp4", take / "side.mov"), "two videos of the camera side"),
        (lambda take: write_video(take / "side.mp4", [ROOM] * 9, FPS), "side.mp4 ends after 9 frames"),
        (lambda take: write_video(take / "side.mp4", [ROOM[:80]] * 45, FPS), "side.mp4 is not 160x160"),
        (lambda take: write_video(take / "side.mp4", [ROOM] * 45, FPS), "only 0 frames have a pose"),
        (lambda take: (take / "side.mp4").write_text("no video"), "side.mp4: "),
        (
            lambda take: (take / "poses.csv").write_text(poses_csv(BOXING[1:])),
            "44 poses, but the videos have 45",
        ),
        (lambda take: (take / "poses.csv").write_text(poses_csv(BOXING[[0] * 45])), "nothing moves"),
        (lambda take: (take / "poses.csv").unlink(), "poses.csv cannot be read"),
    ],
)
def test_a_take_that_does_not_fit_is_named_and_the_old_model_stays(rig, take, tmp_path, spoil, cause):
    spoil(take)
    (tmp_path / "model").write_text("older")
    result = fit(rig, take, tmp_path / "model")
    assert result.exit_code == 1
    assert cause in result.stderr
    assert (tmp_path / "model").read_text() == "older"


def test_predict_names_what_it_cannot_use(rig, take, tmp_path):
    save_file({"weights": np.zeros(3)}, tmp_path / "other")
    (take / "side.mp4").unlink()
    for arguments, cause in (
        ((rig / "model", take), "the rig has 2 views"),
        ((rig / "model", rig / "empty"), "nobody is in view"),
        ((take / "poses.csv", rig / "test"), "is not a model"),
        ((tmp_path / "other", rig / "test"), "is not a model"),
        ((rig / "model", rig / "test", "-o", tmp_path / "a.txt"), "must end in"),
        ((rig / "model", rig / "test", "-o", tmp_path / "no" / "a.trc"), "there is no folder"),
    ):
        result = regress("predict", *arguments)
        assert result.exit_code == 1
        assert cause in result.stderr
