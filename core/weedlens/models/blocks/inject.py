"""Information injection (Gold-YOLO; GE-YOLO 2.2.2, eq. 4 to 6).

Eq. 4 says sigmoid; this is Gold-YOLO's hard sigmoid.
"""

from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import Conv

from weedlens.models.blocks.gather import resize


class Inject(nn.Module):
    """Gates a local map with its share of the global one, which starts at channel `start`."""

    def __init__(self, channels: int, start: int, enlarge: int) -> None:
        super().__init__()
        self.share, self.enlarge = slice(start, start + channels), enlarge
        self.local = Conv(channels, channels, act=False)
        self.act = Conv(channels, channels, act=False)
        self.embed = Conv(channels, channels, act=False)

    def forward(self, local: Tensor, fused: Tensor) -> Tensor:
        share = fused[:, self.share]
        gate = resize(functional.hardsigmoid(self.act(share)), self.enlarge)
        return self.local(local) * gate + resize(self.embed(share), self.enlarge)
