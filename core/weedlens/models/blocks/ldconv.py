"""Linear Deformable Convolution (Zhang et al., 2024), with three points and stride 2.

The authors stack the samples in rows and apply a 3×1 convolution; a 1×1 on stacked channels is
the same sum. Their hook to slow the offsets' learning returns nothing, so it is left out.
"""

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Conv

POINT_YS, POINT_XS = (0, 0, 1), (0, 1, 0)


class LDConv(nn.Module):
    """Halves the size, reading each output from three points that the input itself moves."""

    def __init__(self, channels_in: int, channels_out: int) -> None:
        super().__init__()
        self.offsets = nn.Conv2d(channels_in, 2 * len(POINT_YS), 3, stride=2, padding=1)
        self.mix = Conv(len(POINT_YS) * channels_in, channels_out)
        self.points: Tensor
        self.register_buffer("points", torch.tensor([*POINT_YS, *POINT_XS]), persistent=False)
        for parameter in self.offsets.parameters():
            nn.init.zeros_(parameter)

    def forward(self, x: Tensor) -> Tensor:
        # Not `grid_sample`: in half precision its coordinates cannot tell a large map's pixels apart.
        batch, channels, height, width = x.shape
        offsets = self.offsets(x).permute(0, 2, 3, 1)
        down, right = (offsets - offsets.floor())[..., None].chunk(2, 3)
        ys, xs = (offsets.floor().long() + self.points).chunk(2, 3)
        ys = ys + torch.arange(0, height, 2, device=x.device)[:, None, None]
        xs = xs + torch.arange(0, width, 2, device=x.device)[:, None]
        images = torch.arange(batch, device=x.device)[:, None, None, None]
        pixels = x.permute(0, 2, 3, 1).reshape(-1, channels)

        def along_row(rows: Tensor) -> Tensor:
            starts = (images * height + rows.clamp(0, height - 1)) * width
            first, second = (
                nn.functional.embedding(starts + c.clamp(0, width - 1), pixels) for c in (xs, xs + 1)
            )
            return first + right * (second - first)

        upper, lower = along_row(ys), along_row(ys + 1)
        return self.mix((upper + down * (lower - upper)).flatten(3).permute(0, 3, 1, 2))
