"""How to train: our own recipe, and each paper's."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import ConfigDict, Field, PositiveFloat, ValidationError

from weedlens.errors import WeedlensError
from weedlens.models.description import Frozen

Chance = Annotated[float, Field(ge=0, le=1)]
Side = Annotated[int, Field(ge=64, le=2048, multiple_of=32)]


class Augmentation(Frozen):
    """Chances and ranges for each training sample."""

    model_config = ConfigDict(extra="forbid")

    zoom: tuple[PositiveFloat, PositiveFloat] = (0.6, 1.5)
    stretch: PositiveFloat = 1.15
    mosaic: Chance = 0.4
    flip_vertically: Chance = 0.5
    quarter_turn: Chance = 0.3
    centre_on_plant: Chance = 0.6  # picking rare classes more often
    paste: Chance = 0.5
    gain: tuple[float, float] = (0.75, 1.15)
    glare: Chance = 0.3
    saturation: float = 0.3
    occlusion: Chance = 0.25
    blur: Chance = 0.1


class Recipe(Frozen):
    """An epoch is as many samples as there are training photos; `minutes` replaces `epochs`.

    A sample is a square `window` cut from photos at their input size (None: the whole input),
    or a larger one if the plants would not fit. Several windows take turns, a batch each.
    In the last `late_share` of the run it is `late_window`, and mosaics stop.
    """

    model_config = ConfigDict(extra="forbid")

    epochs: PositiveFloat = 100
    minutes: PositiveFloat | None = None
    batch: Annotated[int, Field(ge=2)] = 16
    batches_per_update: Annotated[int, Field(ge=1)] = 1
    input_size: Side | None = None  # None: to suit the plants
    window: Side | Annotated[tuple[Side, ...], Field(min_length=1)] | None = 256
    late_window: Side | None = 352
    late_share: Chance = 0.2
    optimizer: Literal["muon", "sgd"] = "muon"
    learning_rate: PositiveFloat = 0.003
    momentum: Chance = 0.9
    weight_decay: Annotated[float, Field(ge=0)] = 0.05
    box_loss: str | None = None  # None: the one in the architecture's paper
    class_gain: PositiveFloat = 1.0
    teacher: bool = False
    frozen_layers: Annotated[int, Field(ge=0, le=10)] = 0
    keep_start: Chance = 0  # the share of the starting weights in the result; for the same network only
    crop_shares: dict[str, PositiveFloat] = Field(default_factory=dict)
    augmentation: Augmentation = Augmentation()
    seed: Annotated[int, Field(ge=0)] = 0


def _paper_recipe(epochs: int, batch: int) -> Recipe:
    """Both papers keep YOLOv8's defaults, among them one update for every 64 images."""
    return Recipe(
        epochs=epochs,
        batch=batch,
        batches_per_update=64 // batch,
        input_size=640,
        window=None,
        late_window=None,
        late_share=10 / epochs,
        optimizer="sgd",
        learning_rate=0.01,
        momentum=0.937,
        weight_decay=0.0005,
        class_gain=0.5,
        augmentation=Augmentation(
            zoom=(0.5, 1.5),
            stretch=1,
            mosaic=1,
            flip_vertically=0,
            quarter_turn=0,
            centre_on_plant=0,
            paste=0,
            gain=(0.6, 1.4),
            glare=0,
            saturation=0.7,
            occlusion=0,
            blur=0,
        ),
    )


PRESETS = {
    "weedlens": Recipe(),
    "ge-yolo-paper": _paper_recipe(epochs=100, batch=8),  # section 2.4
    "yef-paper": _paper_recipe(epochs=400, batch=32),  # Table 4
}


def read_recipe(name: str, changes: Mapping[str, object]) -> Recipe:
    """A preset, or a YAML file of the settings that differ from ours, with `changes` on top."""
    settings = PRESETS[name].model_dump() if name in PRESETS else _read_settings(Path(name))
    if "epochs" in changes:
        settings["minutes"] = None
    try:
        return Recipe.model_validate({**settings, **changes})
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise WeedlensError(f"The recipe is not valid. {'; '.join(faults)}.") from None


def _read_settings(path: Path) -> dict[str, object]:
    if not path.is_file():
        raise WeedlensError(f"There is no recipe {str(path)!r}; name a file, or one of {', '.join(PRESETS)}.")
    try:
        settings = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise WeedlensError(f"{path.name} is not valid YAML: {error}") from None
    if not isinstance(settings, dict):
        raise WeedlensError(f"{path.name} must hold lines such as `epochs: 50`.")
    return settings
