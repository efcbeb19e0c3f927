"""All the trained networks as one module, which turns a batch into losses."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from crossview.cues.frame_module import FrameEncoder
from crossview.cues.paper_module import PaperNetworks
from crossview.cues.sequence_module import SequenceNetwork, SequenceOutputs
from crossview.cues.sizes import PARTS, TEXTURE
from lab.train.augment import Augment
from lab.train.losses import body_losses, contrast_losses, frame_losses, triplet_losses
from lab.train.optimiser import Batch, half_precision
from lab.weights import save_weights


class Networks(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.frame, self.sequence, self.paper = FrameEncoder(), SequenceNetwork(), PaperNetworks()
        self.augment = Augment(hidden_every=5)

    def frame_pass(self, batch: Batch) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        with half_precision(batch["times_s"]):
            maps = self.frame(batch["images"].flatten(0, 1), batch["flow"].flatten(0, 1))
            measured = self.frame.measure(maps)
        features, looks = (torch.unflatten(rows.float(), 0, batch["times_s"].shape) for rows in measured)
        return features, looks, frame_losses(maps, batch)

    def sequence_pass(
        self, batch: Batch, features: Tensor, looks: Tensor, steps_s: Tensor
    ) -> dict[str, Tensor]:
        def kept(share: float) -> Tensor:
            return torch.rand(len(features), 1, 1, device=features.device) < share

        # Hiding inputs keeps the network from leaning on any one, since each has faults on real video.
        joints = batch["joints"].float()
        joints = (joints + 0.04 * torch.randn_like(joints)) * (joints[..., -1:] > 0) * kept(0.85)
        plain, texture = torch.unflatten(looks, 2, (PARTS, -1)).tensor_split([-TEXTURE], 3)
        looks = torch.cat([plain, texture * kept(0.7)[..., None]], 3).flatten(2)
        with half_precision(batch["times_s"]):
            outputs = self.sequence(features * kept(0.96), looks, joints, steps_s)
        outputs = SequenceOutputs(*(output.float() for output in outputs))
        contrast = contrast_losses(outputs.motion, outputs.appearance, batch["times_s"])
        return body_losses(outputs, batch, steps_s > 0) | contrast

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """Named losses. A name that starts with an underscore is a figure to watch, not a loss."""
        batch, times_s = self.augment(batch), batch["times_s"]
        shots, frames = times_s.shape
        # Shots start a little late, and one in eight ends early, as short tracks do.
        moments = torch.arange(frames, device=times_s.device) - torch.randint(
            6, (shots, 1), device=times_s.device
        )
        lengths = torch.randint(3, 8 * frames, (shots, 1), device=times_s.device)
        steps_s = times_s[:, :2].diff() * (moments >= 0) * (moments < lengths)
        features, looks, losses = self.frame_pass(batch)
        paper = self.paper(batch["flow"].float(), batch["colour_texture"].float(), steps_s)
        return (
            losses
            | self.sequence_pass(batch, features, looks, steps_s)
            | triplet_losses(paper[0], paper[1], times_s)
        )

    def save(self, folder: Path) -> None:
        """Write the files that the package ships, in half precision."""
        for name, module in self._files().items():
            save_weights(module, folder / name)

    def load(self, folder: Path) -> None:
        for name, module in self._files().items():
            module.load_state_dict(load_file(folder / name))

    def _files(self) -> dict[str, nn.Module]:
        modules = {"learned-frame": self.frame, "learned-sequence": self.sequence, "paper-cues": self.paper}
        return {f"{name}.safetensors": module for name, module in modules.items()}
