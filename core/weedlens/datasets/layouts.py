"""Working out which photos a folder holds, their splits, and where their labels are."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from weedlens.datasets import labels, manifests
from weedlens.datasets.coco import CocoFile, find_coco_files
from weedlens.datasets.contents import SPLIT_WORDS, Contents, by_stem, split_named, stem_of
from weedlens.datasets.dataset import SPLITS, Fault
from weedlens.datasets.labels import Drawing, Mark
from weedlens.errors import WeedlensError
from weedlens.photos.reader import printable, read_photo_header

NO_SPLIT = ""

Marks = dict[Path, tuple[str, list[Mark]]]  # for each photo, its label file's name and what that holds


@dataclass(frozen=True)
class Found:
    """A dataset as its files have it. A photo that is in `splits` but not in `marks` is left out."""

    layout: str
    splits: Mapping[str, Sequence[Path]]
    marks: Marks
    classes: tuple[str, ...]
    roles: Mapping[str, str] = field(default_factory=dict)


def read_folder(contents: Contents, config_path: Path | None, faults: list[Fault]) -> Found:
    """Read a label file for each photo or, if there are none, the folder's COCO files."""
    config = manifests.read_config(config_path, contents) if config_path else None
    declared = config is not None and bool(config.splits)
    if config and declared:
        splits = manifests.photos_of_config(config, contents, faults)
    else:
        splits = manifests.photos_of_lists(contents, faults) or _photos_by_folder(contents)
    photos = list(dict.fromkeys(photo for listed in splits.values() for photo in listed))
    pairs = _pair(photos, contents, declared, faults)
    marks: Marks = {
        photo: (contents.name(pairs[photo]), read)
        for photo in photos
        if photo in pairs and (read := _read_marks(photo, pairs[photo], contents, faults)) is not None
    }
    if not marks:
        return read_coco(find_coco_files(contents), contents, faults)

    used = {pairs[photo] for photo in marks}
    formats = sorted({"YOLO" if path.suffix.lower() == ".txt" else "Pascal VOC" for path in used})
    _note_stray_labels(used, contents, faults)
    marks |= _backgrounds(photos, marks, declared, contents, faults)
    if not declared:
        splits = _place_the_rest(splits, marks, contents, faults)
    classes = config.classes if config else ()
    classes = classes or manifests.find_classes(contents, look_above="YOLO" in formats)
    classes = classes or _classes_named_in(marks, contents)
    return Found(" and ".join(formats), splits, marks, classes, config.roles if config else {})


def read_coco(paths: Sequence[Path], contents: Contents, faults: list[Fault]) -> Found:
    files = [CocoFile(path, contents) for path in paths]
    has_train = any(file.split == "train" for file in files)
    unused = [file for file in files if not file.is_labelled or (has_train and file.split is None)]
    contents.summarise([file.path for file in unused], "in no split or without labels, so left out.", faults)
    files = sorted((file for file in files if file not in unused), key=lambda file: file.split != "train")
    splits: dict[str, list[Path]] = defaultdict(list)
    marks: Marks = {}
    for file in files:
        for photo, drawing in file.drawings(faults):
            name = f"{file.name}, {printable(photo.name)}"
            read = _in_fractions(drawing, photo, name, faults)
            if photo in marks and marks[photo][1] != read:
                faults.append(Fault(name, f"is labelled otherwise in {marks[photo][0]}; give one JSON file."))
            marks[photo] = name, read
            splits[split_named(file.path.stem) or contents.split_of(photo) or file.split or "train"].append(
                photo
            )
    classes = tuple(dict.fromkeys(name for file in files for name in file.classes))
    return Found(
        "COCO", splits, marks, classes, {name: role for f in files for name, role in f.roles.items()}
    )


def _photos_by_folder(contents: Contents) -> dict[str, list[Path]]:
    splits = defaultdict(list)
    for photo in contents.photos:
        splits[contents.split_of(photo) or NO_SPLIT].append(photo)
    return splits


def _pair(photos: list[Path], contents: Contents, declared: bool, faults: list[Fault]) -> dict[Path, Path]:
    pairs = _ultralytics_pairs(photos, contents) if declared else {}
    if not (wanted := {stem_of(photo) for photo in photos if photo not in pairs}):
        return pairs
    files = [path for path in contents.files(".txt", ".xml") if stem_of(path) in wanted]
    # Unlisted photos take part, so that their labels go to no namesake.
    return contents.pair(list(dict.fromkeys(photos + contents.photos)), files, faults) | pairs


def _ultralytics_pairs(photos: Sequence[Path], contents: Contents) -> dict[Path, Path]:
    """Label files where ultralytics looks for them: under `labels` in place of the last `images`."""
    pairs, by_folder = {}, defaultdict(list)
    for photo in photos:
        by_folder[photo.parent].append(photo)
    for folder, inside in by_folder.items():
        parts = list(folder.parts)
        if "images" in parts:
            parts[len(parts) - 1 - parts[::-1].index("images")] = "labels"
        if (beside := Path(*parts)).is_dir() and (contents.holds(beside) or not contents.sealed):
            files = by_stem(sorted(path for path in beside.iterdir() if path.suffix.lower() == ".txt"))
            for photo in inside:
                if namesakes := files.get(stem_of(photo)):
                    pairs[photo] = min(namesakes, key=lambda path: path.stem not in (photo.stem, photo.name))
    return pairs


def _read_marks(photo: Path, label_file: Path, contents: Contents, faults: list[Fault]) -> list[Mark] | None:
    data, name = label_file.read_bytes(), contents.name(label_file)
    if label_file.suffix.lower() == ".txt":
        return labels.read_yolo(data, name, faults)
    if not data.strip():
        faults.append(Fault(name, "is empty, so its photo was taken as free of plants.", fatal=False))
        return []
    drawing = labels.read_voc(data, name, faults)
    return None if drawing is None else _in_fractions(drawing, photo, name, faults)


def _in_fractions(drawing: Drawing, photo: Path, file_name: str, faults: list[Fault]) -> list[Mark]:
    try:
        header = read_photo_header(photo)
    except WeedlensError as error:
        faults.append(Fault(file_name, str(error)))
        return []
    return labels.to_unit(drawing, header.size_wh, header.orientation, file_name, faults)


def _note_stray_labels(used: set[Path], contents: Contents, faults: list[Fault]) -> None:
    """Label files, in the folders that are in use, whose photo has gone or been renamed."""
    strays = [
        path
        for folder, suffix in sorted({(path.parent, path.suffix) for path in used})
        for path in sorted(set(folder.glob(f"[!.]*{suffix}")) - used)
        if not manifests.CLASS_LISTS.fullmatch(path.name)
        and not path.stem.lower().startswith(("readme", "license", *SPLIT_WORDS))
    ]
    known = by_stem(contents.photos) if strays else {}
    contents.summarise(
        [path for path in strays if stem_of(path) not in known], "no photo of that name.", faults
    )


def _backgrounds(
    photos: list[Path], marks: Marks, declared: bool, contents: Contents, faults: list[Fault]
) -> Marks:
    """To ultralytics a photo without a label file is background. Elsewhere it has not been labelled yet."""
    labelled_folders = {photo.parent for photo in marks}
    bare = [photo for photo in photos if photo not in marks]
    backgrounds: Marks = {photo: ("", []) for photo in bare if declared and photo.parent in labelled_folders}
    contents.summarise(list(backgrounds), "no label file, so taken as free of plants.", faults)
    left_out = [photo for photo in bare if photo not in backgrounds]
    contents.summarise(left_out, "no label file, so left out. An empty one marks a weed-free photo.", faults)
    return backgrounds


def _place_the_rest(
    splits: dict[str, list[Path]], marks: Marks, contents: Contents, faults: list[Fault]
) -> dict[str, list[Path]]:
    """Photos that no folder or list puts in a split are the training photos, unless there are others."""
    if NO_SPLIT in splits and not marks.keys() & splits.get("train", ()):
        return {**splits, "train": splits[NO_SPLIT]}
    listed = {photo for split in SPLITS for photo in splits.get(split, ())}
    contents.summarise(
        [p for p in contents.photos if p not in listed and (p in marks or NO_SPLIT not in splits)],
        "in no split, so left out.",
        faults,
    )
    return splits


def _classes_named_in(marks: Marks, contents: Contents) -> tuple[str, ...]:
    """VOC files name their classes, so they need no list. YOLO's numbers mean nothing without one."""
    used = {mark.label for _, own in marks.values() for mark in own}
    if not used or any(isinstance(label, int) for label in used):
        raise WeedlensError(
            f"{contents.name(contents.root)} does not name its classes; "
            "add a classes.txt with one name a line, starting with class 0."
        )
    return tuple(
        sorted({name.casefold(): name for name in sorted(map(str, used))}.values(), key=str.casefold)
    )
