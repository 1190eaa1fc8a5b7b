"""Architectures by name."""

from collections.abc import Callable
from typing import Any

from weedlens.errors import WeedlensError
from weedlens.models.baselines import yolov8n
from weedlens.models.ge_yolo import ge_yolo
from weedlens.models.network import Network
from weedlens.models.yef import yef

ARCHITECTURES: dict[str, Callable[..., Network]] = {
    "ge-yolo": ge_yolo,
    "yef": yef,
    "yolov8n": yolov8n,
}


def build_network(architecture: str, classes: int, **options: Any) -> Network:
    """A new, unfused network with random weights."""
    if architecture not in ARCHITECTURES:
        raise WeedlensError(
            f"There is no architecture {architecture!r}; choose from {', '.join(ARCHITECTURES)}."
        )
    return ARCHITECTURES[architecture](classes, **options)
