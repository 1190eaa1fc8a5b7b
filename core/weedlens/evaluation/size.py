"""How large and how fast a network is."""

import time
from typing import TYPE_CHECKING

import numpy as np

from weedlens.detection.detector import Detector
from weedlens.models.description import Frozen
from weedlens.photos.photo import Rgb

if TYPE_CHECKING:
    from torch import nn


class Size(Frozen):
    parameters: int
    gflops: float  # twice the multiply-accumulates


def network_size(network: "nn.Module", input_size: int = 640) -> Size:
    """Of the network in the form given: fuse it first for the size at inference."""
    import torch
    from torch.utils.flop_counter import FlopCounterMode

    was_training = network.training
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        network.eval()(next(network.parameters()).new_zeros(1, 3, input_size, input_size))
    network.train(was_training)
    return Size(
        parameters=sum(parameter.numel() for parameter in network.parameters()),
        gflops=counter.get_total_flops() / 1e9,
    )


def frames_per_second(detector: Detector, rgb: Rgb, repeats: int = 20) -> float:
    """Decoded photo to boxes, one at a time, by the median."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        detector.detect(rgb, view="close-up")
        seconds.append(time.perf_counter() - start)
    return float(1 / np.median(seconds))
