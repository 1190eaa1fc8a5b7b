"""Group Context Anchor Attention (YEF 2.2.2, eq. 5 to 8).

The pooling keeps the size, the strips are depthwise, and the last convolution is plain.
"""

from torch import Tensor, nn

from weedlens.models.blocks.egc import EGC


class GCAA(nn.Module):
    """Returns an attention map in 0..1, without applying it to the input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.pool = nn.AvgPool2d(7, stride=1, padding=3)
        self.egc = EGC(channels)
        self.across = nn.Conv2d(channels, channels, (1, 11), padding=(0, 5), groups=channels)
        self.down = nn.Conv2d(channels, channels, (11, 1), padding=(5, 0), groups=channels)
        self.mix = nn.Conv2d(channels, channels, 1)
        self.gate = nn.Sigmoid()

    def forward(self, x: Tensor) -> Tensor:
        return self.gate(self.mix(self.down(self.across(self.egc(self.pool(x))))))


class AppliedGCAA(GCAA):
    """Multiplies its input by the map, to stand where another attention block does."""

    def forward(self, x: Tensor) -> Tensor:
        return x * super().forward(x)
