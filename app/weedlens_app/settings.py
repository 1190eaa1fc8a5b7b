"""How the server was started, and the models that it offers."""

import logging
import os
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_data_path

from weedlens.errors import WeedlensError
from weedlens.models.description import Description
from weedlens.models.model_file import SUFFIX, read_model
from weedlens.models.shipped import SHIPPED, model_path
from weedlens.photos.channels import Unreadable
from weedlens.photos.formats import read_header
from weedlens.photos.reader import DAMAGE, MAX_PIXELS

MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Limits:
    """What one request may bring, and what the server keeps."""

    upload_mb: int = 200  # one file
    megapixels: int = MAX_PIXELS // 1_000_000  # one photo
    batch_photos: int = 2000
    waiting: int = 64  # requests that wait for the engine
    waiting_batches: int = 8
    memory_mb: int = 1000  # the open photos of all visitors
    disk_mb: int = 50_000  # batch uploads and their results
    keep_minutes: int = 120

    @property
    def of_a_batch(self) -> str:
        return (
            f"A batch takes up to {self.batch_photos} photos, each of up to {self.upload_mb} MB and "
            f"{self.megapixels} megapixels. They are deleted after {self.keep_minutes} minutes."
        )

    def check_pixels(self, file: BinaryIO, name: str) -> None:
        """By the header alone. A file that is no photo passes, for the reader to refuse."""
        size_wh = (0, 0)
        with suppress(Unreadable, *DAMAGE):
            size_wh = read_header(file).size_wh
        if (megapixels := size_wh[0] * size_wh[1] / 1e6) > self.megapixels:
            raise WeedlensError(
                f"{name} has {megapixels:.0f} megapixels, and this server takes {self.megapixels}; "
                "use a smaller copy."
            )


PUBLIC_LIMITS = Limits(upload_mb=30, megapixels=65, batch_photos=30, disk_mb=4000, keep_minutes=20)


def home_dir() -> Path:
    """Where visits and fine-tuned models are kept: `WEEDLENS_HOME`, else the user's data folder."""
    return Path(os.environ.get("WEEDLENS_HOME") or user_data_path("weedlens"))


@dataclass(frozen=True)
class Settings:
    """`public` means that strangers use the server: they get tight limits and nothing of one another's."""

    public: bool = False
    examples_dir: Path | None = None
    extra_models: tuple[Path, ...] = ()
    visits_dir: Path = field(default_factory=lambda: home_dir() / "visits")
    models_dir: Path = field(default_factory=lambda: home_dir() / "models")
    password: str = field(default_factory=lambda: os.environ.get("WEEDLENS_PASSWORD", ""), repr=False)
    source_url: str = field(default_factory=lambda: os.environ.get("WEEDLENS_SOURCE_URL", ""))

    @property
    def shared(self) -> bool:
        """Whether the server is meant for other people, who may reach it through a proxy."""
        return self.public or bool(self.password)

    @property
    def limits(self) -> Limits:
        return PUBLIC_LIMITS if self.public else Limits()


@dataclass(frozen=True)
class ListedModel:
    """A model on offer. `title` is unique in its list; pass `path` to `weedlens.load`."""

    title: str
    path: Path
    description: Description = field(repr=False)

    @property
    def crops(self) -> list[str]:
        return [crop.name for crop in self.description.crops]


def available_models(settings: Settings) -> list[ListedModel]:
    """The shipped models, those named at the start, and, unless in public, those in `models_dir`."""
    listed = [
        list_model(path, title) for name, title in SHIPPED.items() if (path := model_path(name)).exists()
    ]
    for path in map(model_path, settings.extra_models):
        listed.append(list_model(path, unused_title(path.stem, listed, path.resolve().parent.name)))
    folder = settings.models_dir
    for path in [] if settings.public else sorted([*folder.glob(f"*{SUFFIX}"), *folder.glob(f"*/*{SUFFIX}")]):
        title = path.stem if path.parent == folder else path.parent.name
        try:
            listed.append(list_model(path, unused_title(title, listed)))
        except WeedlensError as error:
            logging.getLogger(__name__).warning("%s", error)
    return listed


def crops_of(models: list[ListedModel]) -> list[str]:
    return list(dict.fromkeys(crop for model in models for crop in model.crops))


def list_model(path: Path, title: str) -> ListedModel:
    return ListedModel(title, path, _description(path, path.stat().st_mtime_ns))


def unused_title(title: str, listed: list[ListedModel], hint: str = "yours") -> str:
    taken = {model.title.casefold() for model in listed}
    titles = [title, f"{title} ({hint})", *(f"{title} ({hint} {n + 2})" for n in range(len(taken)))]
    return next(title for title in titles if title.casefold() not in taken)


@lru_cache(maxsize=64)
def _description(path: Path, changed_ns: int) -> Description:
    return read_model(path).description
