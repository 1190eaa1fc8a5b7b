"""pytorch-grad-cam's methods, fed with activations and gradients that we already have."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import nn

from weedlens.heatmaps.choices import Method

Features = NDArray[np.float32]  # (1, channels, rows, columns)


@cache
def library_method(method: Method) -> Any:
    """Given no layers, it sets no hooks and keeps nothing, so threads can share it."""
    import pytorch_grad_cam  # Takes seconds: it loads scikit-learn, matplotlib and torchvision.

    return getattr(pytorch_grad_cam, method.library_class)(nn.PReLU(), target_layers=[])


def weigh(method: Method, activations: Features, gradients: Features) -> NDArray[np.float32]:
    """Each cell's share of the target's score, not normalised, so that tiles and levels add up."""
    if method.library_class == "HiResCAM":  # The default is not worth the library's seconds and 250 MB.
        cam = np.einsum("bcyx,bcyx->byx", activations, gradients)
    else:
        cam = library_method(method).get_cam_image(None, None, None, activations, gradients, False)
    return np.maximum(cam[0], 0, dtype=np.float32)


def strongest_pattern(method: Method, activations: Features) -> NDArray[np.float32]:
    """EigenCAM, with its arbitrary sign set so that the strongest response is positive.

    The library builds a cells × cells matrix, which takes seconds. So it gets a few rows with the
    same principal axes, and we carry the axis that it finds over to all cells.
    """
    cells = activations[0].reshape(activations.shape[1], -1).T
    cells = cells - cells.mean(0)
    root = np.asarray(np.linalg.qr(cells, mode="r"))
    few = np.vstack([root, -root]).T
    projected = library_method(method).get_cam_image(None, None, None, few[None, :, None], None, False)
    axis = few @ projected.ravel()
    cam = (cells @ axis).reshape(activations.shape[2:]) / (np.linalg.norm(axis) or 1)
    return np.maximum(cam if cam.max() >= -cam.min() else -cam, 0, dtype=np.float32)
