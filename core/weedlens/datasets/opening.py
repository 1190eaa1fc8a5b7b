"""Opening a dataset, whatever its layout. Nothing is written in its folder, and no label is cached."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from os import PathLike
from pathlib import Path

from weedlens.datasets import labels, manifests
from weedlens.datasets.archive import unpack
from weedlens.datasets.coco import CocoFile, find_coco_files
from weedlens.datasets.contents import SPLIT_WORDS, Contents, absolute, by_stem, split_named, stem_of
from weedlens.datasets.dataset import SPLITS, Dataset, Example, Fault
from weedlens.datasets.labels import Drawing, Mark
from weedlens.datasets.roles import choose_roles
from weedlens.errors import WeedlensError
from weedlens.photos.reader import printable, read_photo_header

FAULTS_SHOWN = 5
NO_BOXES = "has no photos with labels in YOLO text, Pascal VOC or COCO JSON"


@dataclass
class Found:
    """What a layout's reader found: each split's photos, and each photo's label file and marks."""

    layout: str
    splits: Mapping[str, Sequence[Path]]
    marks: dict[Path, tuple[str, list[Mark]]]
    classes: tuple[str, ...]
    roles: Mapping[str, str] = field(default_factory=dict)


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
        found = _read_folder(contents, manifests.find_config(contents), faults)
        own_name = given.name if given.is_dir() else given.stem
    elif suffix in (".yaml", ".yml"):
        contents, own_name = Contents(given.parent), given.parent.name
        found = _read_folder(contents, given, faults)
    elif suffix == ".json":
        contents = _contents_around(given)
        found, own_name = _read_coco([given], contents, faults), contents.root.name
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


def _read_folder(contents: Contents, config_path: Path | None, faults: list[Fault]) -> Found:
    config = manifests.read_config(config_path, contents) if config_path else None
    declared = config is not None and bool(config.splits)
    if config and declared:
        splits = manifests.photos_of_config(config, contents, faults)
    else:
        splits = manifests.photos_of_lists(contents, faults) or _photos_by_folder(contents)
    photos = list(dict.fromkeys(photo for listed in splits.values() for photo in listed))
    pairs = _ultralytics_pairs(photos, contents) if declared else {}
    if any(listed and pairs.keys().isdisjoint(listed) for listed in splits.values()):
        # Unlisted photos take part, so that their labels go to no namesake.
        rivals = list(dict.fromkeys(photos + contents.photos))
        pairs = contents.pair(rivals, _label_files(contents), faults) | pairs

    marks, layouts = {}, set()
    for photo in photos:
        if photo in pairs and (read := _read_marks(photo, pairs[photo], contents, faults)) is not None:
            marks[photo] = contents.name(pairs[photo]), read
            layouts.add("Pascal VOC" if pairs[photo].suffix.lower() == ".xml" else "YOLO")
    if not marks and (coco_files := find_coco_files(contents)):
        return _read_coco(coco_files, contents, faults)
    if not marks:
        return Found("", {}, {}, ())

    used = {pairs[photo] for photo in marks}
    _note_stray_labels(used, pairs, contents, faults)
    # To ultralytics a photo without a label file is background. Elsewhere it has not been labelled yet.
    labelled_folders = {photo.parent for photo in marks}
    bare = [photo for photo in photos if photo not in marks]
    background = [photo for photo in bare if declared and photo.parent in labelled_folders]
    marks |= {photo: ("", []) for photo in background}
    contents.summarise(background, "no label file, so taken as free of plants.", faults)
    left_out = [photo for photo in bare if photo not in marks]
    contents.summarise(left_out, "no label file, so left out. An empty one marks a weed-free photo.", faults)
    if not declared:
        listed = {photo for split in SPLITS for photo in splits.get(split, ())}
        if not listed & marks.keys() or (not splits.get("train") and splits.get("")):
            splits = {**splits, "train": splits.get("", [])}
        else:
            contents.summarise([p for p in pairs if p not in listed], "in no split, so left out.", faults)
    classes = (config and config.classes) or manifests.find_classes(contents, look_above="YOLO" in layouts)
    classes = _with_named_classes(classes, marks, layouts, contents, faults)
    return Found(" and ".join(sorted(layouts)), splits, marks, classes, config.roles if config else {})


def _photos_by_folder(contents: Contents) -> dict[str, list[Path]]:
    splits = defaultdict(list)
    for photo in contents.photos:
        splits[contents.split_of(photo) or ""].append(photo)
    return splits


def _ultralytics_pairs(photos: Sequence[Path], contents: Contents) -> dict[Path, Path]:
    """Label files where ultralytics looks for them: under `labels` in place of the last `images`."""
    pairs = {}
    for folder in dict.fromkeys(photo.parent for photo in photos):
        parts = list(folder.parts)
        if "images" in parts:
            parts[len(parts) - 1 - parts[::-1].index("images")] = "labels"
        if Path(*parts).is_dir() and (contents.holds(Path(*parts)) or not contents.sealed):
            files = by_stem(sorted(p for p in Path(*parts).iterdir() if p.suffix.lower() == ".txt"))
            for photo in (photo for photo in photos if photo.parent == folder and stem_of(photo) in files):
                pairs[photo] = contents.nearest(photo, files[stem_of(photo)])[0]
    return pairs


def _label_files(contents: Contents) -> list[Path]:
    return [path for path in contents.files(".txt", ".xml") if not manifests.CLASS_LISTS.fullmatch(path.name)]


def _note_stray_labels(
    used: set[Path], pairs: dict[Path, Path], contents: Contents, faults: list[Fault]
) -> None:
    """Label files, in the folders that are in use, whose photo has gone or been renamed."""
    stems = {stem_of(path) for path in pairs.values()}
    strays = [
        path
        for folder, suffix in sorted({(path.parent, path.suffix) for path in used})
        for path in sorted(folder.glob(f"[!.]*{suffix}"))
        if stem_of(path) not in stems
        and not manifests.CLASS_LISTS.fullmatch(path.name)
        and not path.stem.lower().startswith(("readme", "license"))
        and path.stem.lower() not in SPLIT_WORDS
    ]
    known = by_stem(contents.photos) if strays else {}
    contents.summarise(
        [path for path in strays if stem_of(path) not in known], "no photo of that name.", faults
    )


def _read_marks(photo: Path, label_file: Path, contents: Contents, faults: list[Fault]) -> list[Mark] | None:
    data, name = label_file.read_bytes(), contents.name(label_file)
    if label_file.suffix.lower() == ".txt" or not data.strip():
        return labels.read_yolo(data, name, faults)
    drawing = labels.read_voc(data, name, faults)
    return drawing and _in_fractions(drawing, photo, name, faults)


def _in_fractions(drawing: Drawing, photo: Path, file_name: str, faults: list[Fault]) -> list[Mark]:
    try:
        header = read_photo_header(photo)
    except WeedlensError as error:
        faults.append(Fault(file_name, str(error)))
        return []
    return labels.to_unit(drawing, header.size_wh, header.orientation, file_name, faults)


def _with_named_classes(
    classes: tuple[str, ...],
    marks: dict[Path, tuple[str, list[Mark]]],
    layouts: set[str],
    contents: Contents,
    faults: list[Fault],
) -> tuple[str, ...]:
    """VOC files name their classes, so they need no list. YOLO's numbers mean nothing without one."""
    if not classes and "YOLO" in layouts and "Pascal VOC" not in layouts:
        raise WeedlensError(
            f"{contents.name(contents.root)} numbers its classes but does not name them; "
            "add a classes.txt with one name a line, starting with class 0."
        )
    if classes:
        return classes
    names = sorted({mark.label for _, own in marks.values() for mark in own if isinstance(mark.label, str)})
    if any(isinstance(mark.label, int) for _, own in marks.values() for mark in own):
        faults.append(Fault(contents.name(contents.root), "mixes YOLO and VOC labels; add a classes.txt."))
    return tuple(sorted({name.casefold(): name for name in names}.values(), key=str.casefold))


def _read_coco(paths: Sequence[Path], contents: Contents, faults: list[Fault]) -> Found:
    files = [CocoFile(path, contents) for path in paths]
    has_train = any(file.split == "train" for file in files)
    unused = [file for file in files if not file.is_labelled or (has_train and file.split is None)]
    contents.summarise([file.path for file in unused], "in no split or without labels, so left out.", faults)
    files = sorted((file for file in files if file not in unused), key=lambda file: file.split != "train")
    splits: dict[str, list[Path]] = defaultdict(list)
    marks: dict[Path, tuple[str, list[Mark]]] = {}
    for file in files:
        for photo, drawing in file.drawings(faults):
            name = f"{file.name}, {printable(photo.name)}"
            read = _in_fractions(drawing, photo, name, faults)
            if photo in marks and marks[photo][1] != read:
                faults.append(Fault(name, f"is labelled otherwise in {marks[photo][0]}; give one JSON file."))
            marks[photo] = name, read
            named = split_named(file.path.stem) or contents.split_of(photo) or file.split
            splits[named or "train"].append(photo)
    classes = tuple(dict.fromkeys(name for file in files for name in file.classes))
    return Found(
        "COCO", splits, marks, classes, {name: role for f in files for name, role in f.roles.items()}
    )
