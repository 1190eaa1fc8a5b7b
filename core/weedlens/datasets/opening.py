"""Opening a dataset, whatever its layout. Nothing is written in its folder, and no label is cached."""

import logging
from collections.abc import Mapping, Sequence
from itertools import combinations
from os import PathLike
from pathlib import Path

from weedlens.datasets import labels, manifests
from weedlens.datasets.archive import unpack
from weedlens.datasets.contents import Contents, absolute
from weedlens.datasets.dataset import SPLITS, Dataset, Example, Fault
from weedlens.datasets.layouts import read_coco, read_folder
from weedlens.datasets.roles import choose_roles
from weedlens.errors import WeedlensError
from weedlens.photos.reader import printable

FAULTS_SHOWN = 5
NO_BOXES = "has no photos with labels in YOLO text, Pascal VOC or COCO JSON"


def open_dataset(
    path: str | PathLike[str], roles: Mapping[str, str] | None = None, name: str | None = None
) -> Dataset:
    """Open a folder, zip, `data.yaml` or COCO JSON. Fatal faults are raised, and the others are logged."""
    dataset = inspect_dataset(path, roles, name)
    if fatal := [fault for fault in dataset.faults if fault.fatal]:
        raise WeedlensError(_listing(f"{dataset.name} cannot be used until this is put right:", fatal))
    if dataset.faults:
        logging.getLogger("weedlens").warning(_listing(f"Note on {dataset.name}:", dataset.faults))
    return dataset


def inspect_dataset(
    path: str | PathLike[str], roles: Mapping[str, str] | None = None, name: str | None = None
) -> Dataset:
    """As `open_dataset`, but faults in the labels are only kept in `faults`."""
    given = absolute(Path(path).expanduser())
    if not given.exists():
        raise WeedlensError(f"{printable(path)} does not exist; check its name and folder.")
    suffix, faults = given.suffix.lower(), list[Fault]()
    if given.is_dir() or suffix == ".zip":
        contents = Contents(given) if given.is_dir() else Contents(unpack(given), sealed=True)
        found = read_folder(contents, manifests.find_config(contents), faults)
        own_name = given.name if given.is_dir() else given.stem
    elif suffix in (".yaml", ".yml"):
        contents, own_name = Contents(given.parent), given.parent.name
        found = read_folder(contents, given, faults)
    elif suffix == ".json":
        contents = _contents_around(given)
        found, own_name = read_coco([given], contents, faults), contents.root.name
    else:
        way_out = (
            "unpack it and give the folder" if suffix in (".7z", ".rar", ".tar", ".gz", ".tgz") else None
        )
        raise WeedlensError(
            f"{printable(given.name)}: {way_out or 'give a folder, zip, data.yaml or COCO JSON'}."
        )

    name = name or printable(own_name)
    examples = {
        photo: Example(photo, *labels.to_arrays(marks, found.classes, file_name, faults))
        for photo, (file_name, marks) in found.marks.items()
    }
    splits = {
        split: tuple(examples[photo] for photo in sorted(photos))
        for split in SPLITS
        if (photos := examples.keys() & found.splits.get(split, ()))
    }
    if not splits:
        raise WeedlensError(_listing(f"{name} {NO_BOXES}.", faults))
    for first, second in combinations(splits, 2):
        shared = sorted(example.path for example in set(splits[first]) & set(splits[second]))
        contents.summarise(shared, f"in both {first} and {second}, which inflates scores.", faults)
    chosen = choose_roles(found.classes, found.roles, roles or {})
    faults.sort(key=lambda fault: (not fault.fatal, fault.line is not None, fault.file, fault.line or 0))
    return Dataset(name, found.classes, chosen, splits, found.layout, contents.root, tuple(faults))


def _listing(title: str, faults: Sequence[Fault]) -> str:
    more = len(faults) - FAULTS_SHOWN
    rest = [f"and {more} more; `weedlens data check` lists them all."] if more > 0 else []
    return "\n  ".join([title, *map(str, faults[:FAULTS_SHOWN]), *rest])


def _contents_around(json_path: Path) -> Contents:
    """A COCO file lies with its photos, or in a folder beside theirs."""
    beside = Contents(json_path.parent)
    return beside if beside.photos else Contents(json_path.parent.parent)
