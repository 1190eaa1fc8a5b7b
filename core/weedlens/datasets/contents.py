"""The files in a dataset's folder, and which of them belong together."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath

from weedlens.datasets.dataset import Fault
from weedlens.datasets.labels import text_of
from weedlens.photos.finding import PHOTO_SUFFIXES, photos_among, walk
from weedlens.photos.reader import printable

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trainval"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
USUAL_FOLDERS = frozenset({"images", "labels", "jpegimages", "annotations"})
MASK_FOLDERS = re.compile(r"(.*[_ -])?masks?|segmentation(class|object)", re.IGNORECASE)


class Contents:
    """The folder is only searched when something is asked of it. Nothing may lie outside a `sealed` one."""

    def __init__(self, root: Path, sealed: bool = False) -> None:
        self.root, self.sealed = root, sealed

    @cached_property
    def folders(self) -> list[tuple[Path, list[Path]]]:
        return sorted(walk(self.root), key=lambda entry: len(entry[0].parts))

    @cached_property
    def photos(self) -> list[Path]:
        kept = (
            files
            for folder, files in self.folders
            if not any(map(MASK_FOLDERS.fullmatch, self.parts(folder)))
        )
        return sorted(photo for files in kept for photo in photos_among(files))

    def files(self, *suffixes: str) -> list[Path]:
        """The files with these extensions, those nearest the top first."""
        return [path for _, files in self.folders for path in files if path.suffix.lower() in suffixes]

    def holds(self, path: Path) -> bool:
        return path.is_relative_to(self.root)

    def parts(self, path: Path) -> tuple[str, ...]:
        return path.parts[len(self.root.parts) :] if self.holds(path) else path.parts

    def name(self, path: Path) -> str:
        """A path as messages show it."""
        return printable(Path(*self.parts(path)).as_posix() if path != self.root else path.name)

    def lines(self, path: Path) -> list[tuple[int, str]]:
        """The numbered lines of a text file, but for blank ones and comments."""
        rows = enumerate(map(str.strip, text_of(path.read_bytes(), self.name(path)).splitlines()), 1)
        return [(line, row) for line, row in rows if row and not row.startswith("#")]

    def split_of(self, path: Path) -> str | None:
        """The split that the nearest folder above a file is named for."""
        return _folder_split(self.parts(path.parent))

    def locate(self, written: str, bases: Sequence[Path]) -> Path | None:
        """Find a path that may have been written on another machine, by dropping its leading folders.

        What is in the dataset's folder comes first, so that a copy does not read its original's files.
        """
        path = PurePosixPath(written.replace("\\", "/"))
        exact = [place for base in bases if _exists(place := absolute(base / path))]
        if inside := [place for place in exact if self.holds(place)]:
            return inside[0]
        outside = None if self.sealed or not exact else exact[0]
        parts = [part for part in path.parts if part not in ("/", "..")]
        # Dropping the split's own folder would find another split's photos.
        last_start = max(
            (i for i, part in enumerate(parts) if part.lower() in SPLIT_WORDS), default=len(parts) - 1
        )
        if outside and len(parts) > 1:  # A last name alone is too weak a clue to beat a path that exists.
            last_start = min(last_start, len(parts) - 2)
        tails = (absolute(base.joinpath(*parts[start:])) for start in range(last_start + 1) for base in bases)
        found = next((place for place in tails if self.holds(place) and _exists(place)), None)
        # A mistyped `trian/images` must not become `images`, with every split in it.
        if found and found.parent in bases and any((found / word).is_dir() for word in SPLIT_WORDS):
            return outside
        return found or outside

    def nearest(self, path: Path, others: Iterable[Path]) -> list[Path]:
        """Those of `others` whose place is most like `path`'s, never in another split."""
        split = self.split_of(path)
        allowed = [other for other in others if split is None or self.split_of(other) in (None, split)]
        if len(allowed) < 2:
            return allowed
        own = Counter(self.parts(path.parent))

        def distance(other: Path) -> tuple[int, bool, bool]:
            theirs = Counter(self.parts(other.parent))
            unusual = USUAL_FOLDERS.isdisjoint(part.lower() for part in theirs)
            return ((own - theirs) + (theirs - own)).total(), unusual, other.stem != path.stem

        best = min(map(distance, allowed))
        return [other for other in allowed if distance(other) == best]

    def pair(self, photos: Sequence[Path], labels: Sequence[Path], faults: list[Fault]) -> dict[Path, Path]:
        """Each photo's label file: the nearest of its name that no other photo is nearer to."""
        photos_by_stem, claims = by_stem(photos), defaultdict(list)
        for label in labels:
            owners = self.nearest(label, photos_by_stem.get(stem_of(label), ()))
            if len({owner.parent for owner in owners}) > 1:
                faults.append(self.ambiguity(label, owners))
            for owner in owners:
                claims[owner].append(label)
        pairs = {}
        for photo, claimed in claims.items():
            # Where a dataset comes in both formats, YOLO's is the one that its class list numbers.
            best = self.nearest(photo, [path for path in claimed if path.suffix.lower() == ".txt"] or claimed)
            if len({path.read_bytes() for path in best} if len(best) > 1 else best) > 1:
                faults.append(self.ambiguity(photo, best))
            pairs[photo] = best[0]
        return pairs

    def ambiguity(self, path: Path, others: Sequence[Path]) -> Fault:
        choices = " or ".join(self.name(other) for other in others[:2])
        return Fault(self.name(path), f"could go with {choices}; move one of them out of the dataset.")

    def summarise(self, paths: Sequence[Path], message: str, faults: list[Fault]) -> None:
        """One remark for many files."""
        if paths:
            more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
            faults.append(Fault(self.name(paths[0]) + more, message, fatal=False))


def absolute(path: Path) -> Path:
    """Without following links, since a linked photo's label lies beside the link."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110  `Path.exists` raises on a name that is too long or forbidden.


def split_named(name: str) -> str | None:
    """The split in a name such as `valid`, `train2017` or `instances_val`."""
    splits = {SPLIT_WORDS[word] for word in re.findall("[a-z]+", name.lower()) if word in SPLIT_WORDS}
    return splits.pop() if len(splits) == 1 else None


@lru_cache(1024)
def _folder_split(parts: tuple[str, ...]) -> str | None:
    return next(filter(None, map(split_named, reversed(parts))), None)


def stem_of(path: Path) -> str:
    """What a photo and its label share: `a.JPG`, `a.txt` and `a.jpg.txt` all give `a`."""
    name = unicodedata.normalize("NFC", path.name).casefold()
    for suffixes in ((".txt", ".xml"), PHOTO_SUFFIXES):
        stem, dot, suffix = name.rpartition(".")
        name = stem if dot + suffix in suffixes else name
    return name


def by_stem(paths: Iterable[Path]) -> dict[str, list[Path]]:
    groups = defaultdict(list)
    for path in paths:
        groups[stem_of(path)].append(path)
    return groups
