"""A dataset in memory, whatever its layout on disk."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from weedlens.models.description import Role

SPLITS = ("train", "val", "test")


@dataclass(frozen=True, eq=False)
class Example:
    """A labelled photo. Boxes are fractions of the upright photo's width and height."""

    path: Path
    xyxy_unit: NDArray[np.float32]  # (boxes, 4)
    class_ids: NDArray[np.int64]  # (boxes,)


@dataclass(frozen=True)
class Fault:
    """Something wrong in a file. Unless it is `fatal`, `message` says what was done about it."""

    file: str
    message: str
    line: int | None = None
    fatal: bool = True

    def __str__(self) -> str:
        return f"{self.file}{'' if self.line is None else f', line {self.line}'}: {self.message}"


@dataclass(frozen=True, eq=False)
class Dataset:
    """The photos of one crop. `splits` holds those of train, val and test that exist.

    A dataset that was never split has all its photos in `train`.
    """

    name: str
    classes: tuple[str, ...]
    roles: tuple[Role, ...]
    splits: Mapping[str, tuple[Example, ...]]
    layout: str = ""
    root: Path | None = None
    faults: tuple[Fault, ...] = ()

    @property
    def examples(self) -> tuple[Example, ...]:
        """Every photo once, whatever its split."""
        return tuple({e.path: e for examples in self.splits.values() for e in examples}.values())
