"""A folder of visits. Their file names are ours, never taken from what a user typed or uploaded."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from weedlens.errors import WeedlensError
from weedlens.survey.visit import Visit
from weedlens.survey.visit_file import SUFFIX


class Shelf:
    """A visit's key is its file's name without the suffix."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def keys(self) -> list[str]:
        """The latest changed first."""
        paths = sorted(self.folder.glob(f"*{SUFFIX}"), key=lambda path: -path.stat().st_mtime)
        return [path.stem for path in paths]

    def path(self, key: str) -> Path:
        if key not in self.keys():
            raise WeedlensError("There is no such visit here; it may have been deleted.")
        return self.folder / f"{key}{SUFFIX}"

    def open(self, key: str) -> Visit:
        return Visit(self.path(key))

    def create(self, **settings: Any) -> Visit:
        with self._arriving() as (partial, path):
            Visit.create(partial, **settings)
        return Visit(path)

    def receive(self, file: IO[bytes], name: str) -> Visit:
        """Shelve a copy of a visit from elsewhere, if all of it is sound. It replaces none."""
        with self._arriving() as (partial, path):
            with partial.open("wb") as copy:
                shutil.copyfileobj(file, copy)
            visit = Visit(partial, name, thorough=True)
            visit.trial()
            for review in visit.reviews():
                visit.original(review)
        return Visit(path)

    def delete(self, key: str) -> None:
        path = self.path(key)
        path.unlink()
        path.with_name(f"{path.name}-journal").unlink(missing_ok=True)

    @contextmanager
    def _arriving(self) -> Iterator[tuple[Path, Path]]:
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / f"visit-{secrets.token_hex(6)}{SUFFIX}"
        partial = path.with_suffix(".partial")
        try:
            yield partial, path
            partial.rename(path)
        finally:
            partial.unlink(missing_ok=True)
