"""Finding the photos among the files and folders that a user names."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from weedlens.errors import WeedlensError
from weedlens.photos.formats import SIGNATURE_BYTES, format_of
from weedlens.photos.reader import printable

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".heic", ".heif", ".hif", ".png", ".webp", ".avif", ".bmp"}
    | {".tif", ".tiff"}
)
RAW_SUFFIXES = frozenset({".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".rw2", ".raf", ".pef", ".srw"})
# Thumbnails and map overviews, which are pictures inside; and text, which is not worth opening.
SIDECAR_SUFFIXES = frozenset({".thm", ".scr", ".ovr", ".txt", ".xml", ".json", ".xmp"})
SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})


@dataclass(frozen=True)
class FoundPhoto:
    """`name` is the path below the folder given, with forward slashes; no two are the same."""

    path: Path
    name: str


def find_photos(paths: Iterable[str | PathLike[str]] | str | PathLike[str]) -> list[FoundPhoto]:
    """The photos in these files and folders, to any depth, each once.

    A file that is named outright, or only looks like a photo, is kept for the reader to refuse by name.
    """
    found: dict[tuple[str, str], tuple[Path, Path]] = {}
    for given in map(Path, [paths] if isinstance(paths, str | PathLike) else paths):
        if not os.path.lexists(given):
            raise WeedlensError(f"{printable(given)} does not exist; check its name and folder.")
        root = given if given.is_dir() else given.parent
        for folder, files in walk(given) if given.is_dir() else [(root, [given])]:
            real = os.path.realpath(folder)
            for path in photos_among(files) if given.is_dir() else files:
                found.setdefault((real, path.name), (path, root))
    names = _unique_names(list(found.values()))
    return [FoundPhoto(path, name) for (path, _), name in zip(found.values(), names, strict=True)]


def walk(root: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder once with its visible files, in order of name, following links but not their loops."""
    seen: set[str] = set()
    pending, linked = [root], list[Path]()
    # Links come last, so that a folder keeps its own name when a link also leads to it.
    while pending or linked:
        folder = pending.pop() if pending else linked.pop()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as scan:
                entries = sorted((e for e in scan if not is_clutter(e.name)), key=lambda e: e.name)
        except OSError as error:
            raise WeedlensError(f"The folder {printable(folder)} cannot be read: {error.strerror}.") from None
        files = []
        for entry in reversed(entries):
            path = folder / entry.name
            if not (path.is_dir() if entry.is_symlink() else entry.is_dir()):
                files.append(path)
            elif not entry.is_symlink():
                pending.append(path)
            elif not Path(real).is_relative_to(path.resolve()):  # A link upwards would take in its siblings.
                linked.append(path)
        yield folder, files[::-1]


def is_clutter(name: str) -> bool:
    """Whether a file or folder is the operating system's: `.DS_Store`, `._IMG_1.jpg`, `__MACOSX`."""
    return name.startswith(".") or name in SYSTEM_FOLDERS


def photos_among(files: list[Path]) -> list[Path]:
    """The photos in one folder. A raw file counts only when no developed copy lies beside it."""
    photos = {path for path in files if _is_photo(path)}
    stems = {path.stem for path in photos}
    return [p for p in files if p in photos or (p.suffix.lower() in RAW_SUFFIXES and p.stem not in stems)]


def _is_photo(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in PHOTO_SUFFIXES:
        return True
    if suffix in SIDECAR_SUFFIXES or suffix in RAW_SUFFIXES or not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return format_of(file.read(SIGNATURE_BYTES)) is not None
    except OSError:
        return False


def _unique_names(found: list[tuple[Path, Path]]) -> list[str]:
    """Where two given folders hold the same name, put more of each folder's own path in front."""
    above = {root: Path(os.path.abspath(root)).parts[1:] for _, root in found}  # noqa: PTH100
    inner = [path.relative_to(root).parts for path, root in found]
    depths = dict.fromkeys(above, 0)
    while True:
        names = [
            printable("/".join(above[root][len(above[root]) - depths[root] :] + parts))
            for (_, root), parts in zip(found, inner, strict=True)
        ]
        counts = Counter(names)
        clashing = {root for (_, root), name in zip(found, names, strict=True) if counts[name] > 1}
        if not (growing := [root for root in clashing if depths[root] < len(above[root])]):
            break
        for root in growing:
            depths[root] += 1
    # Only folders on different drives can still clash.
    return [name if counts[name] == 1 else f"{index + 1}/{name}" for index, name in enumerate(names)]
