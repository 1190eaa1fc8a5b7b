"""What `weedlens data check` finds: counts, box sizes, unreadable photos, and twins that leak or disagree."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from weedlens.datasets.contents import Contents
from weedlens.datasets.dataset import Dataset, Example, Fault
from weedlens.datasets.twins import group_twins, read_fingerprints
from weedlens.errors import WeedlensError
from weedlens.photos.reader import read_photo_header


@dataclass(frozen=True, eq=False)
class Twins:
    """Copies of one photo, and the splits of each."""

    examples: tuple[Example, ...]
    splits: tuple[tuple[str, ...], ...]

    @property
    def leak(self) -> bool:
        return len({split for splits in self.splits for split in splits}) > 1

    @property
    def classes_differ(self) -> bool:
        return len({frozenset(example.class_ids.tolist()) for example in self.examples}) > 1

    @property
    def counts_differ(self) -> bool:
        """The same classes, but not as many boxes."""
        return not self.classes_differ and len({tuple(sorted(e.class_ids)) for e in self.examples}) > 1


@dataclass(frozen=True, eq=False)
class Check:
    """`box_sides_px` holds, for each class, the square root of each box's area."""

    dataset: Dataset
    faults: tuple[Fault, ...]
    twins: tuple[Twins, ...]
    box_sides_px: tuple[NDArray[np.float64], ...]

    def leaked(self, split: str, into: str = "train") -> int:
        """How many photos of a split are, or have a twin, in another."""
        groups = (group.splits for group in self.twins if any(into in splits for splits in group.splits))
        return sum(split in splits for group in groups for splits in group)

    @property
    def passed(self) -> bool:
        return not any(fault.fatal for fault in self.faults) and not any(group.leak for group in self.twins)


def check_dataset(dataset: Dataset) -> Check:
    """Decode every photo once. Give it a dataset from `inspect_dataset`, which keeps the labels' faults."""
    examples, faults = dataset.examples, list(dataset.faults)
    prints = read_fingerprints([example.path for example in examples])
    sides = [list[float]() for _ in dataset.classes]
    for example, read in zip(examples, prints, strict=True):
        if isinstance(read, WeedlensError):
            if not any(fault.message == str(read) for fault in dataset.faults):
                faults.append(
                    Fault(name_in(dataset, example.path), str(read).removeprefix(f"{example.path.name} "))
                )
            continue
        sizes = (example.xyxy_unit[:, 2:] - example.xyxy_unit[:, :2]) * read_photo_header(
            example.path
        ).size_wh
        for class_id, side in zip(example.class_ids, np.sqrt(sizes.prod(1)), strict=True):
            sides[class_id].append(side)

    splits_of, groups = defaultdict(list), defaultdict(list)
    for split, members in dataset.splits.items():
        for example in members:
            splits_of[example.path].append(split)
    for example, group in zip(examples, group_twins(prints), strict=True):
        groups[group].append(example)
    twins = [Twins(tuple(group), tuple(tuple(splits_of[e.path]) for e in group)) for group in groups.values()]
    return Check(
        dataset,
        tuple(sorted(faults, key=lambda fault: not fault.fatal)),
        tuple(group for group in twins if len(group.examples) > 1 or group.leak),
        tuple(np.array(values) for values in sides),
    )


def name_in(dataset: Dataset, path: Path) -> str:
    """A photo's path below the dataset's folder."""
    return Contents(dataset.root or path.parent).name(path)
