"""One colour a class, everywhere: clear on green, and apart in lightness for colour-blind readers."""

from collections.abc import Sequence
from itertools import cycle

from weedlens.models.description import PlantClass

ACCENT = "#2e7d50"
INK = "#101511"  # text on a class colour, and the dark edge that lifts a box off the photo

# Weeds are warm and crops are cool, so the role shows even where a long list repeats a colour.
_BY_ROLE = {
    "weed": ("#ffb000", "#ff5ca1", "#fff27a", "#ff6b35", "#ffc7e0", "#d9a066", "#e57bff", "#f4f1e8"),
    "crop": ("#4db8ff", "#a0f0ff", "#9a94ff", "#2fd0c8"),
}

# What a box means when two sets of boxes are compared.
AGREED = "#ffffff"
ABSENT = "#ffe600"
EXTRA = "#ff4d4d"
RELABELLED = "#b9a0ff"


def class_colours(classes: Sequence[PlantClass]) -> dict[str, str]:
    """Each class's name and its colour, as #rrggbb."""
    palettes = {role: cycle(colours) for role, colours in _BY_ROLE.items()}
    return {plant.name: next(palettes[plant.role]) for plant in classes}


def to_rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return red, green, blue
