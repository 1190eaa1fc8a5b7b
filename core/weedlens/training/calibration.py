"""Measuring the activation ranges that INT8 needs."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from weedlens.detection.engines.choice import range_prefix
from weedlens.models.model_file import Arrays, Model
from weedlens.photos.photo import Rgb

CLIPPED_PHOTOS = 0.3  # the share of photos whose very largest activation may fall outside the range


@torch.no_grad()
def activation_ranges(model: Model, crop: str, tiles: Iterable[Rgb]) -> Arrays:
    """The input range of each convolution that is worth quantising and safe to."""
    network = model.network().fused().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    extremes: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def note(name: str, _: nn.Module, inputs: tuple[Tensor]) -> None:
        extremes[name].append((inputs[0].amin().item(), inputs[0].amax().item()))

    for name, module in network.named_modules():
        if isinstance(module, nn.Conv2d) and module.groups == 1 and module.out_channels >= 16:
            module.register_forward_pre_hook(partial(note, name))
    for tile in tiles:
        network(torch.tensor(tile).permute(2, 0, 1)[None] / 255)
    ranges = {}
    for name, pairs in extremes.items():
        lows, highs = np.transpose(pairs)
        bounds = np.quantile(lows, CLIPPED_PHOTOS), np.quantile(highs, 1 - CLIPPED_PHOTOS)
        ranges[range_prefix(crop) + name] = np.array(bounds, np.float32)
    return ranges
