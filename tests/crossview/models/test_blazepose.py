import cv2
import numpy as np
import pytest
import torch
from ai_edge_litert.interpreter import Interpreter
from scipy.special import expit

from crossview.models import Runtime
from crossview.models.blazepose import WEIGHTS, crop_to_heatmap, heatmap_to_crop, load_blazepose
from crossview.skeleton import Joint
from crossview.tracking.crops import cut, windows_around

NEEDS_GPU = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")]
# Google's numbers for the two landmarks that each joint lies midway between.
LANDMARKS = [(23, 24), (11, 12), (7, 8)] + [
    (n, n) for n in (11, 13, 15, 12, 14, 16, 23, 25, 27, 31, 24, 26, 28, 32)
]


@pytest.fixture(scope="module")
def crops(labelled_frame):
    frame, boxes = labelled_frame
    return np.stack([cut(frame, window) for window in windows_around(boxes)])


@pytest.fixture(scope="module")
def exact(crops):
    return load_blazepose(Runtime("cpu", threads=1, precise=True), heatmaps=True)(crops)


def test_it_agrees_with_litert(crops, exact):
    model = Interpreter(str(WEIGHTS.fetch(Runtime("cpu").models_dir)))
    model.allocate_tensors()
    for crop, keypoints, world, visibility, score, heatmaps in zip(crops, *exact, strict=True):
        square = np.pad(crop.astype(np.float32) / 255, [(5, 5), (37, 37), (0, 0)])
        model.set_tensor(model.get_input_details()[0]["index"], cv2.resize(square, (256, 256))[None])
        model.invoke()
        found = {
            output["name"]: model.get_tensor(output["index"])[0] for output in model.get_output_details()
        }
        landmarks = found["Identity"].reshape(39, 5)[LANDMARKS, :]
        np.testing.assert_allclose(keypoints, landmarks[..., :2].mean(1) * 138 / 256 - [37, 5], atol=0.01)
        np.testing.assert_allclose(visibility, expit(landmarks[..., 3]).mean(1), atol=1e-3)
        np.testing.assert_allclose(world, found["Identity_4"].reshape(39, 3)[LANDMARKS, :].mean(1), atol=1e-3)
        np.testing.assert_allclose(score, found["Identity_1"][0], atol=1e-3)
        np.testing.assert_allclose(heatmaps[Joint.LEFT_KNEE], expit(found["Identity_3"][..., 25]), atol=1e-3)


def test_heat_maps_peak_at_their_joints(exact):
    keypoints, *_, heatmaps = exact
    rows, columns = np.divmod(heatmaps.reshape(len(heatmaps), len(Joint), -1).argmax(-1), 64)
    misses = np.linalg.norm(heatmap_to_crop(np.stack([columns, rows], axis=-1)) - keypoints, axis=-1)
    assert np.median(misses) < 3
    assert np.median(misses[:, : Joint.HEAD + 1]) < 3
    np.testing.assert_allclose(heatmap_to_crop(crop_to_heatmap(keypoints)), keypoints, atol=1e-3)


@pytest.mark.parametrize(
    ("options", "within_px"),
    [
        pytest.param({"device": "cpu"}, 2.0, id="openvino"),
        pytest.param({"device": "cpu", "use_torch": True}, 0.3, id="torch"),
        pytest.param({"device": "cuda"}, 0.3, id="cuda", marks=NEEDS_GPU),
    ],
)
def test_sixteen_bits_stay_close(crops, exact, options, within_px):
    keypoints, *_, heatmaps = load_blazepose(Runtime(threads=1, **options), heatmaps=True)(crops[:2])
    assert np.abs(keypoints - exact[0][:2]).mean() < within_px
    assert np.abs(heatmaps - exact[-1][:2]).mean() < 1e-3
