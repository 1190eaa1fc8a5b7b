"""Architectures by name, and the options that each takes."""

import reprlib
from collections.abc import Callable, Collection, Mapping
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

from weedlens.errors import WeedlensError
from weedlens.models.backbones import BACKBONES
from weedlens.models.baselines import yolov5n, yolov8n
from weedlens.models.blocks.attentions import ATTENTIONS
from weedlens.models.ge_yolo import NECKS, ge_yolo
from weedlens.models.layer_table import ULTRALYTICS, build_from_table
from weedlens.models.network import Network
from weedlens.models.yef import KERNELS, YOLOV5, YOLOV8, yef

MAX_CLASSES = 10_000


class Architecture(NamedTuple):
    """Options come from model files too, so each is a closed list of JSON values."""

    build: Callable[..., Network]
    options: Mapping[str, Collection[Any]]


_YEF_OPTIONS: Mapping[str, Collection[Any]] = {
    "attention": ATTENTIONS,
    "egc": (True, False),
    "fusions": (0, 1, 2, 3),
    "kernels": KERNELS,
}

ARCHITECTURES = {
    "ge-yolo": Architecture(ge_yolo, {"attention": ATTENTIONS, "backbone": BACKBONES, "neck": NECKS}),
    "yef": Architecture(partial(yef, YOLOV8), _YEF_OPTIONS),
    "yef-5": Architecture(partial(yef, YOLOV5), _YEF_OPTIONS),
    "yolov8n": Architecture(yolov8n, {}),
    "yolov5n": Architecture(yolov5n, {}),
}


def build_network(architecture: str, classes: int, **options: Any) -> Network:
    """A new, unfused network with random weights."""
    if not isinstance(classes, Integral) or not 1 <= int(classes) <= MAX_CLASSES:
        raise WeedlensError(f"A network has from 1 to {MAX_CLASSES:,} classes, not {reprlib.repr(classes)}.")
    if architecture == ULTRALYTICS:
        return build_from_table(int(classes), options)
    if architecture not in ARCHITECTURES:
        raise WeedlensError(
            f"There is no architecture {reprlib.repr(architecture)}; choose from {', '.join(ARCHITECTURES)}."
        )
    build, known = ARCHITECTURES[architecture]
    for name, value in options.items():
        if name not in known:
            offered = f"choose from {', '.join(known)}" if known else "it has none"
            raise WeedlensError(f"{architecture} has no option {reprlib.repr(name)}; {offered}.")
        # As text, so that neither True nor 1.0 passes for 1.
        if repr(list(value) if isinstance(value, tuple) else value) not in map(repr, known[name]):
            choices = ", ".join(map(str, known[name]))
            raise WeedlensError(f"The option {name} cannot be {reprlib.repr(value)}; choose from {choices}.")
    return build(int(classes), **options)
