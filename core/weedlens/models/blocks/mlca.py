"""Mixed Local Channel Attention (Wan et al., 2023).

The code in circulation reshapes the global gate so that it averages over the batch; here each
image keeps its own. Adaptive pooling is written as matrices, since ONNX has none for a free size.
"""

import torch
from torch import Tensor, nn

from weedlens.models.blocks.eca import across_channels

PATCHES = 5


class MLCA(nn.Module):
    """Averages ECA's gate for the whole map with one for each of 5×5 patches."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.whole, self.local = across_channels(channels), across_channels(channels)

    def forward(self, x: Tensor) -> Tensor:
        rows, columns = _overlaps(x, 2), _overlaps(x, 3)
        patches = _averaging(rows) @ x @ _averaging(columns).T
        by_patch = patches.permute(0, 2, 3, 1)
        local = self.local(by_patch.flatten(1)[:, None]).reshape(by_patch.shape).permute(0, 3, 1, 2)
        whole = self.whole(patches.mean((2, 3))[:, None])[:, 0, :, None, None]
        gate = (local.sigmoid() + whole.sigmoid()) / 2
        return x * (_averaging(rows.T) @ gate @ _averaging(columns.T).T)


def _overlaps(x: Tensor, axis: int) -> Tensor:
    """(patches, positions): 1 where a patch covers any of a position."""
    size = x.shape[axis]
    positions = torch.arange(size, device=x.device) * PATCHES
    patches = torch.arange(PATCHES, device=x.device)[:, None] * size
    return ((positions + PATCHES > patches) & (positions < patches + size)).to(x.dtype)


def _averaging(overlaps: Tensor) -> Tensor:
    return overlaps / overlaps.sum(1, keepdim=True)
