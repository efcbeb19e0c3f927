import re

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

from crossview.models import Runtime
from crossview.models.detector import WEIGHTS, DetrDetector
from crossview.models.detr_module import Detr
from crossview.tracking.boxes import overlap

NEEDS_GPU = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")]
# From the checkpoint's names, whose backbone is timm's, to those of transformers' own ResNet.
RENAMES = [
    (r"conv_encoder\.model\.conv1", "model.embedder.embedder.convolution"),
    (r"conv_encoder\.model\.bn1", "model.embedder.embedder.normalization"),
    (r"conv_encoder\.model\.layer(\d)", lambda part: f"model.encoder.stages.{int(part[1]) - 1}.layers"),
    (r"conv(\d)", lambda part: f"layer.{int(part[1]) - 1}.convolution"),
    (r"bn(\d)", lambda part: f"layer.{int(part[1]) - 1}.normalization"),
    (r"downsample\.0", "shortcut.convolution"),
    (r"downsample\.1", "shortcut.normalization"),
    (r"out_proj", "o_proj"),
    (r"(fc\d)", r"mlp.\1"),
]


@torch.no_grad()
def test_the_module_agrees_with_transformers(labelled_frame):
    path = WEIGHTS.fetch(Runtime("cpu").models_dir)
    weights = {name: value for name, value in load_file(path).items() if "num_batches" not in name}
    for pattern, replacement in RENAMES:
        weights = {re.sub(pattern, replacement, name): value for name, value in weights.items()}
    reference = DetrForObjectDetection(DetrConfig(backbone_config=ResNetConfig(), num_labels=91)).eval()
    reference.load_state_dict(weights)
    frames = torch.tensor(labelled_frame[0][None, ::2, ::2].copy())
    normalised = (frames / 255 - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    wanted = reference(normalised.permute(0, 3, 1, 2))
    scores, boxes = Detr(path)(frames)
    assert scores.max() > 0.9
    torch.testing.assert_close(scores, wanted.logits.softmax(-1)[..., 1], atol=1e-3, rtol=0)
    torch.testing.assert_close(boxes, wanted.pred_boxes, atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        pytest.param("detr", {"device": "cpu"}, id="8 bits"),
        pytest.param("detr-fine", {"device": "cpu"}, id="fine"),
        pytest.param("detr", {"device": "cpu", "use_torch": True, "precise": True}, id="torch"),
        pytest.param("detr", {"device": "cuda"}, id="cuda", marks=NEEDS_GPU),
    ],
)
def test_people_are_found_in_frames_of_any_shape(labelled_frame, name, options):
    frame, boxes = labelled_frame
    detector = DetrDetector(name, Runtime(threads=1, **options))
    for shaped in (frame, np.pad(frame, [(0, 300), (0, 0), (0, 0)], "edge")):
        [found] = detector([shaped])
        assert overlap(boxes[:, None], found[found[:, 4] > 0.9, :4]).max(1).min() > 0.6
    assert detector([np.full_like(frame, 128)])[0][:, 4].max() < 0.9
