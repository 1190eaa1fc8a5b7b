"""The transformer of the high-stage gather-and-distribute branch (GE-YOLO 2.2.3, eq. 9).

As in Gold-YOLO, attention is unscaled and has no positional encoding.
"""

from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import Conv

HEADS, KEY_DEPTH, VALUE_DEPTH = 4, 8, 16


class Attention(nn.Module):
    """Self-attention over positions. It starts as zero, so its block starts as the identity."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.query = Conv(channels, HEADS * KEY_DEPTH, act=False)
        self.key = Conv(channels, HEADS * KEY_DEPTH, act=False)
        self.value = Conv(channels, HEADS * VALUE_DEPTH, act=False)
        self.out = Conv(HEADS * VALUE_DEPTH, channels, act=False)
        nn.init.zeros_(self.out.bn.weight)

    def forward(self, x: Tensor) -> Tensor:
        batch, _, height, width = x.shape
        query = self.query(x).reshape(batch, HEADS, KEY_DEPTH, -1)
        key = self.key(x).reshape(batch, HEADS, KEY_DEPTH, -1)
        value = self.value(x).reshape(batch, HEADS, VALUE_DEPTH, -1)
        weights = (query.transpose(2, 3) @ key).softmax(-1)
        mixed = (value @ weights.transpose(2, 3)).reshape(batch, HEADS * VALUE_DEPTH, height, width)
        return self.out(functional.relu6(mixed))


class TransformerBlock(nn.Module):
    """Attention, then a convolutional feed-forward, each skipped with chance `drop` in training."""

    def __init__(self, channels: int, drop: float) -> None:
        super().__init__()
        self.drop = drop
        self.attention = Attention(channels)
        self.feed_forward = nn.Sequential(
            Conv(channels, channels, act=False),
            nn.Conv2d(channels, channels, 3, padding=1, groups=channels),
            nn.ReLU6(),
            Conv(channels, channels, act=False),
        )

    def forward(self, x: Tensor) -> Tensor:
        x = x + self._sometimes(self.attention(x))
        return x + self._sometimes(self.feed_forward(x))

    def _sometimes(self, branch: Tensor) -> Tensor:
        if not (self.training and self.drop):
            return branch
        return branch * functional.dropout(branch.new_ones(len(branch), 1, 1, 1), self.drop)


def high_ifm(channels: int) -> nn.Sequential:
    return nn.Sequential(TransformerBlock(channels, 0.0), TransformerBlock(channels, 0.1))
