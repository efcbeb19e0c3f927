import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch
import typer
from safetensors.torch import load_file

from crossview.cues.joints_module import FoundJoints, JointFinder
from crossview.cues.mixer_module import JointMixer
from crossview.cues.shipped import WEIGHTS_DIR
from crossview.matching import Calibration, CueScale
from crossview.models import Runtime
from crossview.models.blazepose import load_blazepose
from crossview.skeleton import Joint
from lab.render.mesh import Part
from lab.train import joints, mixer
from lab.train.augment import Augment
from lab.train.calibrate import fit
from lab.train.losses import contrast_losses, finder_losses, on_grid
from lab.train.pool import Pool
from lab.train.train import train


def generate(shared, folder):
    options = ["--shards", "1", "--split", "held-out", "--processes", "1"]
    subprocess.run([sys.executable, "-m", "lab.train.generate", shared, folder, *options], check=True)
    return folder / "000000.npz"


@pytest.fixture(scope="module")
def shard(shared, tmp_path_factory):
    return generate(shared, tmp_path_factory.mktemp("shards"))


def test_a_shard_depends_on_its_number_alone(shared, shard, tmp_path):
    with np.load(shard) as first, np.load(generate(shared, tmp_path)) as again:
        assert all(np.array_equal(first[name], again[name]) for name in first)


def test_augmented_joints_still_lie_on_the_body_and_keep_their_sides(shard):
    pool = Pool(shard.parent, load_blazepose(Runtime("cpu")), "cpu", capacity=8)
    pool.refill(wait=True)
    torch.manual_seed(0)
    plain = pool.draw(4)
    varied = Augment(hidden_every=5)(plain)

    def on_body(batch):
        column, row = (batch["keypoints"][:, :, Joint.PELVIS] // 4).long().flatten(0, 1).T
        parts = batch["parts"].flatten(0, 1)
        under = parts[torch.arange(len(parts)), row.clamp(0, 31), column.clamp(0, 15)]
        return (under > Part.PLACE).float().mean().item()

    assert on_body(varied) == pytest.approx(on_body(plain), abs=0.04)
    assert on_body(plain) > 0.5
    hidden, was_hidden = ((batch["parts"][::5] == Part.SOMEONE_ELSE).sum() for batch in (varied, plain))
    assert hidden > 1.2 * was_hidden
    shoulders = (
        varied["keypoints"][:, :, Joint.LEFT_SHOULDER, 0] - varied["keypoints"][:, :, Joint.RIGHT_SHOULDER, 0]
    )
    assert (
        shoulders[varied["heading"].abs() < 0.5] > 0
    ).float().mean() > 0.95  # facing us, their left is our right
    assert (varied["pose"][:, :, Joint.LEFT_HIP, 0] > 0).all()
    assert (varied["heading"] != plain["heading"]).any()


def test_training_changes_the_weights_and_a_finished_run_is_not_repeated(shard, tmp_path):
    options = {"minutes": 0.001, "episodes": 1, "capacity": 8, "start_from": WEIGHTS_DIR, "device": "cpu"}
    train(shard.parent, tmp_path, **options)
    trained = {path.name: path.read_bytes() for path in tmp_path.glob("*.safetensors")}
    assert len(trained) == 3
    assert all(weights != (WEIGHTS_DIR / name).read_bytes() for name, weights in trained.items())
    saved_at = (tmp_path / "checkpoint.pt").stat().st_mtime_ns
    train(shard.parent, tmp_path, **options)
    assert (tmp_path / "checkpoint.pt").stat().st_mtime_ns == saved_at


@pytest.mark.parametrize(
    ("trainer", "name", "module"),
    [
        (partial(joints.train, episodes=4, capacity=8), "learned-joints", JointFinder),
        (partial(mixer.train, shots=8), "learned-mixer", JointMixer),
    ],
)
def test_the_networks_for_2d_joints_train_and_give_weights_that_load(shard, tmp_path, trainer, name, module):
    trainer(shard.parent, tmp_path, minutes=0.001)
    module().load_state_dict(weights := load_file(tmp_path / f"{name}.safetensors"))
    assert all(array.isfinite().all() for array in weights.values())
    with pytest.raises(typer.BadParameter, match=r"holds (no|fewer)"):
        trainer(tmp_path, tmp_path)


def test_the_finder_is_rewarded_for_the_true_place_even_beyond_the_crop():
    keypoints = torch.tensor([[30.0, 50], [-12, 130]]).repeat(9, 1)[None, None, :17]
    batch, cells = (
        {"keypoints": keypoints, "parts": torch.full((1, 1, 32, 16), 3)},
        keypoints[0] / 4 - torch.tensor([8, 16]),
    )

    def losses(offset):
        found = FoundJoints(
            cells, torch.full_like(cells, offset), torch.zeros(1, 17), torch.zeros(1, 17, 512)
        )
        return finder_losses(found, batch)

    assert losses(0.0)["_median_px"] < 0.2
    assert losses(0.0)["places"] < losses(0.1)["places"]
    assert losses(0.0)["cells"] == pytest.approx(0.5 * np.log(512))


def test_rows_at_any_frame_rate_land_on_one_grid():
    times_s = torch.stack([0.1 + torch.arange(48) / 10, 0.3 + torch.arange(48) / 16])
    slow, fast = on_grid(times_s[..., None], times_s)[..., 0]
    torch.testing.assert_close(slow[:40], fast[:40], atol=1e-3, rtol=0)
    assert not fast[50:].any()


def test_the_motion_loss_rewards_the_same_instant_and_not_the_same_place_in_a_clip():
    torch.manual_seed(0)
    times_s = torch.rand(32, 1) * 1.3 + torch.arange(48) / 12.5
    pitches = 4 * torch.randn(16, 1, 32).repeat_interleave(2, 0)

    def loss(clock_s):
        rows = torch.nn.functional.normalize(torch.sin(pitches * clock_s[..., None]), dim=2)
        return contrast_losses(rows, rows, times_s)["motion_18"]

    assert loss(times_s) < 0.1 < 1 < loss(times_s - times_s[:, :1])


def test_the_fit_recovers_known_likelihood_ratios():
    rng, same = np.random.default_rng(0), np.arange(20_000) < 5_000
    means = np.where(same[:, None], [0.2, 0.3, 0.04], [0.5, 0.5, 0.06])
    spreads = np.array([0.15, 0.2, 0.02])
    distances, evidence_s = rng.normal(means, spreads), np.full(means.shape, 100.0)
    # Between two normal distributions of one spread, the log-likelihood ratio is a straight line.
    gains, neutrals = (means[-1] - means[0]) / spreads**2, (means[-1] + means[0]) / 2
    truth = Calibration(
        *(CueScale(gain, neutral, 1e-9) for gain, neutral in zip(gains, neutrals, strict=True))
    )
    found = fit(distances, evidence_s, same).support(distances, evidence_s)
    assert np.abs(found - truth.support(distances, evidence_s)).mean() < 0.1
