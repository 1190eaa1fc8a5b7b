"""What a model file says about itself."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from weedlens.errors import WeedlensError

FORMAT_VERSION = 1


def _not_an_argument(name: str) -> str:
    if name in ("architecture", "classes"):
        raise ValueError(f"{name} is not an option of a network")
    return name


Role = Literal["crop", "weed"]
Option = Annotated[str, AfterValidator(_not_an_argument)]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class PlantClass(Frozen):
    """A class, and what one of its boxes stands for: "plants", "clumps", "plants or row stretches"."""

    name: str
    role: Role
    unit: str = "plants"


class Crop(Frozen):
    """One crop's share of a model. `scores` holds evaluation results by split."""

    name: str
    classes: Annotated[tuple[PlantClass, ...], Field(min_length=1, max_length=1000)]
    input_size: Annotated[int, Field(ge=32, le=2048, multiple_of=32)]
    threshold: Annotated[float, Field(gt=0, lt=1)] = 0.25
    int8: bool = False  # whether INT8 kept its accuracy on the validation photos
    scores: dict[str, Any] = {}


class Description(Frozen):
    """`options` go to `build_network`. `training` records each stage's data and recipe, oldest first."""

    format_version: int = FORMAT_VERSION
    architecture: str
    options: dict[Option, Any] = {}
    crops: Annotated[tuple[Crop, ...], Field(min_length=1, max_length=100)]
    levels_exposure: bool = True
    training: tuple[dict[str, Any], ...] = ()

    @property
    def class_count(self) -> int:
        return sum(len(crop.classes) for crop in self.crops)

    def crop(self, name: str | None) -> Crop:
        """The crop of that name, in any letter case. A model with one crop needs no name."""
        names = ", ".join(crop.name for crop in self.crops)
        if name is None and len(self.crops) > 1:
            raise WeedlensError(f"This model knows several crops; choose one of {names}.")
        for crop in self.crops:
            if name is None or crop.name.casefold() == name.casefold():
                return crop
        raise WeedlensError(f"This model does not know the crop {name!r}; it knows {names}.")

    def class_slice(self, name: str | None) -> slice:
        """Where a crop's classes lie among the network's outputs."""
        crop = self.crop(name)
        start = sum(len(other.classes) for other in self.crops[: self.crops.index(crop)])
        return slice(start, start + len(crop.classes))
