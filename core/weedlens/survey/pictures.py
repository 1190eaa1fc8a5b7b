"""Saved pictures. Each carries a mark, so that none is read as a photo and no photo is overwritten."""

from collections.abc import Callable, Iterator
from itertools import chain, count
from pathlib import Path, PurePosixPath

import cv2

from weedlens.photos.photo import Rgb

START_OF_JPEG = b"\xff\xd8"
_COMMENT = b"Annotated by weedlens"
MARK = b"\xff\xfe" + (len(_COMMENT) + 2).to_bytes(2, "big") + _COMMENT
LONGEST_STEM_BYTES = 230


def jpeg(rgb: Rgb, quality: int = 88) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def write_picture(rgb: Rgb, path: Path) -> None:
    data = jpeg(rgb)
    after_header = 4 + int.from_bytes(data[4:6], "big")  # JFIF's own segment must stay first.
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data[:after_header] + MARK + data[after_header:])


def is_picture(path: Path) -> bool:
    """Whether `write_picture` wrote this file."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(64)
    except OSError:
        return False
    return head.startswith(START_OF_JPEG) and MARK in head


def picture_namer(folder: Path) -> Callable[[str], Path]:
    """Gives each photo's name a path of its own, also where letter case does not tell files apart."""
    taken: set[str] = set()

    def path_for(name: str) -> Path:
        for path in _candidates(folder, name):
            free = not path.is_symlink() and (not path.exists() or is_picture(path))
            if free and str(path).casefold() not in taken:
                taken.add(str(path).casefold())
                return path
        raise AssertionError("The candidates never end.")

    return path_for


def _candidates(folder: Path, name: str) -> Iterator[Path]:
    *parents, file = (part for part in PurePosixPath(name).parts if part not in ("/", ".."))
    stem, suffix = (file[:-4], file[-4:]) if file.casefold().endswith(".jpg") else (file, ".jpg")
    stem = stem.encode(errors="replace")[:LONGEST_STEM_BYTES].decode(errors="ignore")
    endings = chain([""], (f" ({number})" for number in count(2)))
    return (folder.joinpath(*parents, stem + ending + suffix) for ending in endings)
