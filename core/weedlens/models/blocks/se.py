"""Squeeze-and-excitation (Hu et al., 2018), with the paper's reduction of 16."""

from torch import Tensor, nn


class SE(nn.Module):
    """Weights each channel by the means of all of them."""

    def __init__(self, channels: int, bias: bool = False) -> None:
        super().__init__()
        hidden = channels // 16
        self.excite = nn.Sequential(
            nn.Linear(channels, hidden, bias), nn.ReLU(), nn.Linear(hidden, channels, bias), nn.Sigmoid()
        )

    def forward(self, x: Tensor) -> Tensor:
        return x * self.excite(x.mean((2, 3)))[..., None, None]
