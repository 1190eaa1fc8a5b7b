"""The files that describe a dataset: `data.yaml`, lists of photos and lists of classes."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from weedlens.datasets.contents import SPLIT_WORDS, Contents, absolute, by_stem, split_named, stem_of
from weedlens.datasets.dataset import Fault
from weedlens.datasets.labels import text_of
from weedlens.errors import WeedlensError
from weedlens.photos.finding import PHOTO_SUFFIXES

CLASS_LISTS = re.compile(r"(classes|class_names|labels|obj)\.txt|.*\.names|_darknet\.labels", re.IGNORECASE)
# CottonWeedDet12 is published with numbered classes and no list of them.
COTTON_WEED_FOLDERS = {"weedImages", "annotation_YOLO_txt"}
COTTON_WEEDS = (
    *("Waterhemp", "MorningGlory", "Purslane", "SpottedSpurge", "Carpetweed", "Ragweed", "Eclipta"),
    *("PricklySida", "PalmerAmaranth", "Sicklepod", "Goosegrass", "CutleafGroundcherry"),
)
NOTHING = ("", "~", "null", "Null", "NULL", "None")


@dataclass(frozen=True)
class Config:
    """A `data.yaml`. Each split has the folders, photos or lists that it names, as written."""

    path: Path
    base: str
    splits: dict[str, list[str]]
    classes: tuple[str, ...]
    roles: dict[str, str]


def find_config(contents: Contents) -> Path | None:
    """The topmost YAML file that describes a dataset; among several, `data.yaml`."""
    described = re.compile(rb"""(^|[{,]|\xef\xbb\xbf)\s*["']?(names|train|val)["']?\s*:""", re.MULTILINE)
    found = [
        path
        for path in contents.files(".yaml", ".yml")
        if path.name != "args.yaml" and (path.stem == "data" or described.search(path.read_bytes()))
    ]
    found = [path for path in found if len(path.parts) == len(found[0].parts)]
    found = [path for path in found if path.stem.lower() in ("data", "dataset")] or found
    if len(found) > 1:
        names = ", ".join(map(contents.name, found))
        raise WeedlensError(f"{contents.name(contents.root)} holds several datasets; give one of {names}.")
    return found[0] if found else None


def read_config(path: Path, contents: Contents) -> Config:
    name = contents.name(path)
    text = text_of(path.read_bytes(), name).expandtabs(2)
    try:
        # Every value stays text, so that a class called "no" or "010" keeps its name.
        fields = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        raise WeedlensError(
            str(Fault(name, f"is not valid YAML: {problem}.", mark and mark.line + 1))
        ) from None
    if not isinstance(fields, dict):
        raise WeedlensError(f"{name} does not describe a dataset; it needs `train:` and `names:`.")
    fields = {key.lower(): value for key, value in fields.items() if value not in NOTHING}
    if "kpt_shape" in fields:
        raise WeedlensError(f"{name} describes keypoints; export the dataset for object detection.")
    splits: dict[str, list[str]] = {}
    for key, split in SPLIT_WORDS.items():
        if key in fields:
            splits.setdefault(split, _texts(fields[key], key, name))
    classes = _class_names(fields.get("names", []), name)
    if classes and str(fields.get("nc", len(classes))).removesuffix(".0") != str(len(classes)):
        raise WeedlensError(f"{name} says `nc: {fields['nc']}` but names {len(classes)} classes.")
    if not isinstance(roles := fields.get("roles", {}), dict):
        raise WeedlensError(f"{name}: `roles` must give each class's name and then crop or weed.")
    return Config(path, str(fields.get("path", ".")), splits, classes, roles)


def _texts(value: Any, key: str, file_name: str) -> list[str]:
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) and item.strip() for item in values):
        raise WeedlensError(f"{file_name}: every entry of `{key}` must be a plain name.")
    return [item.strip() for item in values]


def _class_names(names: Any, file_name: str) -> tuple[str, ...]:
    if isinstance(names, dict):
        numbered = {key.removesuffix(".0"): value for key, value in names.items()}
        if set(numbered) != set(map(str, range(len(numbered)))):
            raise WeedlensError(
                f"{file_name} numbers its classes {', '.join(names)}; number them 0, 1, 2 and so on."
            )
        names = [numbered[str(index)] for index in range(len(numbered))]
    classes = tuple(_texts(names, "names", file_name))
    if repeated := [name for name, count in Counter(classes).items() if count > 1]:
        raise WeedlensError(f"{file_name} names the class {repeated[0]!r} twice.")
    return classes


def find_classes(contents: Contents, look_above: bool) -> tuple[str, ...]:
    """The names in `classes.txt` or its like. Kaggle's sesame set keeps it two folders above the photos."""
    files = [p for p in contents.files(".txt", ".names", ".labels") if CLASS_LISTS.fullmatch(p.name)]
    if not files and {folder.name for folder, _ in contents.folders} >= COTTON_WEED_FOLDERS:
        return COTTON_WEEDS
    if not files and look_above and not contents.sealed:
        for folder in contents.root.parents[:2]:
            if (folder / "classes.txt").is_file():
                return _read_classes(folder / "classes.txt", contents)
            if (folder / "data.yaml").is_file():
                return read_config(folder / "data.yaml", contents).classes
    lists = {path: _read_classes(path, contents) for path in files}
    longest = max(lists, key=lambda path: len(lists[path]), default=contents.root)
    for path, classes in lists.items():
        if classes != lists[longest][: len(classes)]:
            raise WeedlensError(
                f"{contents.name(path)} and {contents.name(longest)} number the classes differently."
            )
    return lists.get(longest, ())


def _read_classes(path: Path, contents: Contents) -> tuple[str, ...]:
    rows = [row for _, row in contents.lines(path)]
    numbered = [re.fullmatch(r"(\d+)[\s:,;=]+(\S.*)", row) for row in rows]
    names = {match[1]: match[2] for match in numbered if match}
    return _class_names(names if len(names) == len(rows) else rows, contents.name(path))


def photos_of_config(config: Config, contents: Contents, faults: list[Fault]) -> dict[str, list[Path]]:
    base = contents.locate(config.base, [config.path.parent])
    bases = list(dict.fromkeys([base or config.path.parent, config.path.parent]))
    splits: dict[str, list[Path]] = {}
    # Roboflow writes `../test/images` for a folder beside its file, whether or not it exported one.
    is_roboflow = any((config.path.parent / word / "images").is_dir() for word in SPLIT_WORDS)
    for split, entries in config.splits.items():
        photos = []
        for entry in entries:
            beside = is_roboflow and re.fullmatch(r"\.\./\w+/images", entry)
            path = contents.locate(entry.removeprefix("../") if beside else entry, bases)
            if path is None:
                found = []
            elif path.is_dir():
                found = Contents(path).photos
            elif path.suffix.lower() in PHOTO_SUFFIXES:
                found = [path]
            else:
                found = read_list(path, bases, contents, faults)
            if not found:
                message = (
                    f"`{split}: {entry}` {'has no photos' if path else 'does not exist'}, and was left out."
                )
                faults.append(Fault(contents.name(config.path), message, fatal=False))
            photos += found
        splits[split] = photos
    return splits


def read_list(path: Path, bases: list[Path], contents: Contents, faults: list[Fault]) -> list[Path]:
    """The photos in a list of paths, or of bare names as in VOC's `ImageSets`."""
    photos, by_name = [], None
    for line, row in contents.lines(path):
        written = row.strip("\"'").replace("\\", "/")
        found = contents.locate(written, [path.parent, *bases])
        matches = [found] if found and found.is_file() and found.suffix.lower() != ".txt" else []
        if not matches:
            by_name = by_name or by_stem(contents.photos)
            place = absolute(contents.root / written.lstrip("/"))
            matches = contents.nearest(place, by_name.get(stem_of(place), ()))
        if len(matches) == 1:
            photos.append(matches[0])
        else:
            cause = "could be any of several photos" if matches else "does not exist"
            faults.append(Fault(contents.name(path), f"lists {row[:120]!r}, which {cause}.", line))
    return photos


def photos_of_lists(contents: Contents, faults: list[Fault]) -> dict[str, list[Path]]:
    """The splits that `train.txt`, `val.txt` and `test.txt` give, where there is no `data.yaml`."""
    labels = by_stem(contents.photos)
    lists = [p for p in contents.files(".txt") if p.stem.lower() in SPLIT_WORDS and stem_of(p) not in labels]
    # VOC has lists for other tasks beside `Main`, and `trainval` beside its two halves.
    lists.sort(key=lambda path: (path.parent.name != "Main", path.stem.lower() == "trainval"))
    splits: dict[str, list[Path]] = {}
    for path in lists:
        if (split := split_named(path.stem)) and split not in splits:
            splits[split] = read_list(path, [contents.root], contents, faults)
    return splits
