"""Unpacking a zipped dataset into the cache."""

import hashlib
import shutil
import tempfile
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from weedlens.errors import WeedlensError
from weedlens.photos.finding import is_clutter
from weedlens.photos.reader import printable
from weedlens.process import cache_dir

MAX_FILES = 500_000
MAX_BYTES = 200 * 10**9
# Photos hardly compress and labels are small, so a dataset that swells more than this is not one.
MAX_SWELLING, FREE_BYTES = 20, 500 * 10**6
UTF8_FLAG = 0x800


def unpack(path: Path) -> Path:
    """The folder with the zip's files. It is named for their checksums, so an edited zip is unpacked anew."""
    name = printable(path.name)
    try:
        with zipfile.ZipFile(path) as archive:
            if len(archive.infolist()) > MAX_FILES:
                raise WeedlensError(
                    f"{name} has more than {MAX_FILES:,} files; unpack it and give the folder."
                )
            members = {_safe_parts(info, name): info for info in archive.infolist()}
            members = {p: info for p, info in members.items() if p and not any(map(is_clutter, p))}
            listing = repr([(parts, info.CRC, info.file_size) for parts, info in members.items()])
            folder = cache_dir() / "datasets" / hashlib.sha256(listing.encode()).hexdigest()[:24]
            if not all(folder.joinpath(*parts).is_file() for parts in members) or not folder.is_dir():
                folder.parent.mkdir(parents=True, exist_ok=True)
                _check_room(sum(info.file_size for info in members.values()), path, folder.parent)
                _extract(archive, members, folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeDecodeError):
        raise WeedlensError(f"{name} is cut short or damaged; download it again.") from None
    except (RuntimeError, FileExistsError, NotADirectoryError, IsADirectoryError):
        raise WeedlensError(
            f"{name} is encrypted or packed in an unusual way; unpack it and give the folder."
        ) from None
    return folder


def _safe_parts(info: zipfile.ZipInfo, archive_name: str) -> tuple[str, ...]:
    """A file's place below the target folder; nothing for a folder."""
    name = info.filename
    if not info.flag_bits & UTF8_FLAG:  # macOS writes UTF-8 without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    path = PureWindowsPath(name)
    if path.anchor or ".." in path.parts or any(PureWindowsPath(part).drive for part in path.parts):
        raise WeedlensError(f"{archive_name} holds {name!r}, which would land outside its folder.")
    return () if name.endswith(("/", "\\")) else path.parts


def _check_room(size: int, path: Path, parent: Path) -> None:
    swells = f"{printable(path.name)} unpacks to {size / 1e9:.1f} GB"
    if size > min(MAX_BYTES, FREE_BYTES + MAX_SWELLING * path.stat().st_size):
        raise WeedlensError(
            f"{swells}, too much for its size; if you trust it, unpack it and give the folder."
        )
    if size > shutil.disk_usage(parent).free:
        raise WeedlensError(f"{swells}, more than is free in {parent}; set WEEDLENS_CACHE to a larger disk.")


def _extract(archive: zipfile.ZipFile, members: dict[tuple[str, ...], zipfile.ZipInfo], folder: Path) -> None:
    """Links come out as plain files, and `zipfile` reads no more of a file than its header states."""
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        for parts, info in members.items():
            with archive.open(info) as source, (Path(scratch) / "part").open("wb") as target:
                shutil.copyfileobj(source, target)
            # File by file, so that an interrupted or simultaneous unpacking leaves no half of one.
            folder.joinpath(*parts[:-1]).mkdir(parents=True, exist_ok=True)
            (Path(scratch) / "part").replace(folder.joinpath(*parts))
    folder.mkdir(exist_ok=True)
