"""The source of the running app, which the AGPL gives to everyone who uses it over a network."""

import io
import zipfile
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import weedlens
import weedlens_app

SOURCE_SUFFIXES = {".py", ".js", ".css", ".html", ".j2", ".jinja", ".json", ".svg", ".csv", ".sql", ".typed"}
BUILD_FILES = ("LICENSE", "README.md", "pyproject.toml", "requirements.txt", "Makefile", "Dockerfile")


@cache
def source_zip() -> bytes:
    """Both packages, with a checkout's build files, or else the wheel's licence and list of dependencies."""
    library, app = (Path(package.__path__[0]) for package in (weedlens, weedlens_app))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for parent, package in (("core", library), ("app", app)):
            for path in sorted(package.rglob("*")):
                if path.suffix in SOURCE_SUFFIXES and path.is_file() and "node_modules" not in path.parts:
                    archive.write(path, f"weedlens/{parent}/{path.relative_to(package.parent).as_posix()}")
        if library.parent.name == "core":
            for name in BUILD_FILES:
                if (path := library.parents[1] / name).is_file():
                    archive.write(path, f"weedlens/{name}")
        else:
            for name in ("METADATA", "licenses/LICENSE"):
                archive.writestr(
                    f"weedlens/{Path(name).name}", distribution("weedlens").read_text(name) or ""
                )
    return packed.getvalue()
