"""The attention blocks that the two papers compare. Each keeps its input's shape."""

from collections.abc import Callable
from typing import NamedTuple

from torch import nn
from ultralytics.nn.modules import CBAM

from weedlens.models.blocks.acmix import ACmix
from weedlens.models.blocks.eca import ECA
from weedlens.models.blocks.ema import EMA
from weedlens.models.blocks.gam import GAM
from weedlens.models.blocks.gcaa import AppliedGCAA
from weedlens.models.blocks.mlca import MLCA
from weedlens.models.blocks.se import SE


class Attention(NamedTuple):
    title: str
    build: Callable[[int], nn.Module]  # from the number of channels


ATTENTIONS = {
    "ema": Attention("EMA", EMA),
    "acmix": Attention("ACmix", ACmix),
    "cbam": Attention("CBAM", CBAM),  # Ultralytics' form, whose size is the one that GE-YOLO reports.
    "eca": Attention("ECA", ECA),
    "gam": Attention("GAM", GAM),
    "gcaa": Attention("GCAA", AppliedGCAA),
    "se": Attention("SE", SE),
    "mlca": Attention("MLCA", MLCA),
    "none": Attention("", nn.Identity),
}
