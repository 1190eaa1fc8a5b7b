"""Weed detection in field photos with GE-YOLO and YEF."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from weedlens import process
from weedlens.errors import WeedlensError

process.stay_private()
process.claim_cores()

if TYPE_CHECKING:
    from weedlens.detection.plants import Plants
    from weedlens.loading import Detector, load
    from weedlens.models.registry import build_network
    from weedlens.photos.reader import read_photo

__all__ = ["Detector", "Plants", "WeedlensError", "build_network", "load", "read_photo"]

# Each name loads on first use, so that nobody waits for torch who does not need it.
_HOMES = {
    "Detector": "loading",
    "Plants": "detection.plants",
    "build_network": "models.registry",
    "load": "loading",
    "read_photo": "photos.reader",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'weedlens' has no attribute {name!r}")
    return getattr(import_module(f"weedlens.{_HOMES[name]}"), name)
