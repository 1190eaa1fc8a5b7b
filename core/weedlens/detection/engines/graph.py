"""The fused network as engines run it: bytes in, logits and a signature out."""

import torch
from torch import Tensor, nn

from weedlens.models.baselines import BACKBONE_LANDMARKS
from weedlens.models.network import Network

OUTPUT_NAMES = ["signature", *(f"{kind}_{stride}" for kind in ("classes", "boxes") for stride in (8, 16, 32))]


class InferenceGraph(nn.Module):
    """Takes (batch, height, width, 3) uint8 RGB.

    Gives the signature, then class logits and box logits for each level, all with channels last.
    """

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network.fused()
        self.summarised = [network.landmarks[name][0] for name in BACKBONE_LANDMARKS]

    def forward(self, rgb: Tensor) -> tuple[Tensor, ...]:
        network = self.network
        features = network.features(rgb.permute(0, 3, 1, 2).to(next(self.parameters()).dtype) / 255)
        signature = torch.cat([features[index].mean((2, 3)) for index in self.summarised], 1)
        levels = [features[index] for index in network.inputs[-1]]
        logits = [
            branch(level).permute(0, 2, 3, 1)
            for branches in (network.head.cv3, network.head.cv2)
            for branch, level in zip(branches, levels, strict=True)
        ]
        return signature, *logits
