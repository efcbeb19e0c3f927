"""DETR (Carion et al., 2020) as a torch module that reports people only."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from crossview.models.resnet_module import ResNet

_WIDTH, _HEADS, _LAYERS = 256, 8, 6
_PERSON = 1  # among COCO's classes


class Detr(nn.Module):
    """Frames, uint8 [N, H, W, 3] of any size, to 100 guesses for each.

    Returns:
        scores: [N, 100] in 0..1, that the guess is a person.
        boxes: [N, 100, 4] centre x, centre y, width and height, as shares of the frame.
    """

    mean: Tensor
    spread: Tensor
    queries: Tensor
    frequencies: Tensor

    def __init__(self, path: Path) -> None:
        super().__init__()
        weights = load_file(path)
        self.backbone = ResNet(_under(weights, "model.backbone.conv_encoder.model"))
        projection = _under(weights, "model.input_projection")
        self.projection = _linear(projection | {"weight": projection["weight"].flatten(1)})
        self.encoder = nn.ModuleList(
            _Layer(_under(weights, f"model.encoder.layers.{n}")) for n in range(_LAYERS)
        )
        self.decoder = nn.ModuleList(
            _Layer(_under(weights, f"model.decoder.layers.{n}")) for n in range(_LAYERS)
        )
        self.norm = _norm(_under(weights, "model.decoder.layernorm"))
        self.classes = _linear(_under(weights, "class_labels_classifier"))
        first, second, third = (_linear(_under(weights, f"bbox_predictor.layers.{n}")) for n in range(3))
        self.boxes = nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), third)
        self.register_buffer("queries", weights["model.query_position_embeddings.weight"])
        self.register_buffer(
            "frequencies", 2 * math.pi / 10_000 ** (torch.arange(_WIDTH // 4) / (_WIDTH // 4))
        )
        self.register_buffer("mean", 255 * torch.tensor([0.485, 0.456, 0.406]))
        self.register_buffer("spread", 255 * torch.tensor([0.229, 0.224, 0.225]))

    def quantise(self) -> None:
        """Mark the backbone for OpenVINO to run in 8 bits."""
        self.backbone.quantise(self._normalised(_test_card()))

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        features = self.projection(self.backbone(self._normalised(frames)).permute(0, 2, 3, 1))
        places, picture = self._places(features), features.flatten(1, 2)
        for layer in self.encoder:
            picture = layer(picture, places)
        guesses = torch.zeros_like(picture[:, :1] + self.queries)
        for layer in self.decoder:
            guesses = layer(guesses, self.queries, picture, places)
        guesses = self.norm(guesses)
        return self.classes(guesses).float().softmax(-1)[..., _PERSON], self.boxes(guesses).float().sigmoid()

    def _normalised(self, frames: Tensor) -> Tensor:
        return ((frames.to(self.mean.dtype) - self.mean) / self.spread).permute(0, 3, 1, 2)

    def _places(self, features: Tensor) -> Tensor:
        """Sines and cosines [H * W, 256] of each cell's row and column, for features [N, H, W, C]."""
        ones = torch.ones_like(features[0, :, :, :1])
        shares = [ones.cumsum(axis) / ones.sum(axis, keepdim=True) for axis in (0, 1)]
        angles = torch.cat([share * self.frequencies for share in shares], dim=-1)
        return torch.stack([angles.sin(), angles.cos()], dim=-1).reshape(-1, _WIDTH)


class _Layer(nn.Module):
    """A layer of the encoder, or of the decoder if its weights also attend to the picture."""

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        names = [name for name in ("self_attn", "encoder_attn") if _under(weights, name)]
        self.attentions = nn.ModuleList(_Attention(weights, name) for name in names)
        self.feed = nn.Sequential(_linear(_under(weights, "fc1")), nn.ReLU(), _linear(_under(weights, "fc2")))
        self.norm = _norm(_under(weights, "final_layer_norm"))

    def forward(self, tokens: Tensor, places: Tensor, *picture: Tensor) -> Any:
        tokens = self.attentions[0](tokens, places, tokens, places)
        if picture:
            tokens = self.attentions[1](tokens, places, *picture)
        return self.norm(tokens + self.feed(tokens))


class _Attention(nn.Module):
    """Positions are added to the queries and the keys but not to the values."""

    def __init__(self, weights: Mapping[str, Tensor], name: str) -> None:
        super().__init__()
        self.query, self.key, self.value, self.out = (
            _linear(_under(weights, f"{name}.{part}_proj")) for part in ("q", "k", "v", "out")
        )
        self.norm = _norm(_under(weights, f"{name}_layer_norm"))

    def forward(self, tokens: Tensor, places: Tensor, others: Tensor, other_places: Tensor) -> Any:
        query, key, value = (
            part.reshape(part.shape[0], -1, _HEADS, _WIDTH // _HEADS).transpose(1, 2)
            for part in (self.query(tokens + places), self.key(others + other_places), self.value(others))
        )
        attended = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        return self.norm(tokens + self.out(attended))


def _test_card() -> Tensor:
    """Overlapping discs of every size and colour. They drive the backbone as hard as a busy scene does."""
    random, card = np.random.default_rng(0), np.zeros((384, 640, 3), np.uint8)
    for radius in np.sort(2 / np.sqrt(random.uniform(1e-4, 1, 6000)))[::-1]:
        colour = (random.uniform(0, 255) + random.normal(0, 50, 3)).clip(0, 255)
        cv2.circle(card, random.integers((640, 384)).tolist(), int(radius), colour.tolist(), -1, cv2.LINE_AA)
    return torch.from_numpy(card[None])


def _under(weights: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {
        name[len(prefix) + 1 :]: value for name, value in weights.items() if name.startswith(f"{prefix}.")
    }


def _linear(weights: Mapping[str, Tensor]) -> nn.Module:
    channels_out, channels_in = weights["weight"].shape
    layer = nn.Linear(channels_in, channels_out, device="meta")
    layer.load_state_dict(weights, assign=True)
    return layer


def _norm(weights: Mapping[str, Tensor]) -> nn.Module:
    layer = nn.LayerNorm(_WIDTH)
    layer.load_state_dict(weights)
    return layer
