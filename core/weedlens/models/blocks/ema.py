"""Efficient Multi-scale Attention (Ouyang et al., 2023; GE-YOLO 2.2.4).

GE-YOLO does not give the number of groups; 32 matches its parameter count.
"""

from torch import Tensor, nn


class EMA(nn.Module):
    """Re-weights each group of channels with a spatial map drawn from two parallel branches."""

    def __init__(self, channels: int, groups: int = 32) -> None:
        super().__init__()
        self.groups, self.depth = groups, channels // groups
        self.strip = nn.Conv2d(self.depth, self.depth, 1)
        self.local = nn.Conv2d(self.depth, self.depth, 3, padding=1)
        self.norm = nn.GroupNorm(self.depth, self.depth)
        self.gate = nn.Sigmoid()

    def forward(self, x: Tensor) -> Tensor:
        z = x.reshape(-1, self.depth, x.shape[2], x.shape[3])
        rows = self.strip(z.mean(3, keepdim=True)).sigmoid()
        columns = self.strip(z.mean(2, keepdim=True)).sigmoid()
        u, v = self.norm(z * rows * columns), self.local(z)
        cross = _channel_weights(u) * v + _channel_weights(v) * u
        return (z * self.gate(cross.sum(1, keepdim=True))).reshape(x.shape)


def _channel_weights(x: Tensor) -> Tensor:
    return x.mean((2, 3), keepdim=True).softmax(1)
