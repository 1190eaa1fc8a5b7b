"""Photos to click: a folder's, or the downloaded samples and drawn scenes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from weedlens.errors import WeedlensError
from weedlens.photos.finding import find_photos
from weedlens.photos.reader import read_photo
from weedlens.photos.samples import cached_samples
from weedlens.photos.scene import SCENE_CROPS, Scene, draw_scene
from weedlens_app.lab.pictures import data_url
from weedlens_app.lab.questions import Json

MOST_EXAMPLES = 24
THUMBNAIL_PX = 240


@dataclass(frozen=True)
class Example:
    """A drawn scene has no path. `crop` is None where nothing tells it."""

    name: str
    caption: str
    crop: str | None
    path: Path | None = None


def list_examples(folder: Path | None, crops: Sequence[str]) -> dict[str, Example]:
    """By name. A browser only ever sends such a name, and never a path."""
    if folder:
        found = find_photos([folder])
        spread = found[:: -(-len(found) // MOST_EXAMPLES)] if found else []
        examples = [
            Example(photo.name, photo.path.name, _crop_of(photo.path, crops), photo.path) for photo in spread
        ]
    else:
        examples = [
            Example(f"{s.crop}/{s.path.name}", f"{s.crop} photo", s.crop, s.path) for s in cached_samples()
        ]
    if not (folder and examples):
        examples += [Example(f"drawn {crop} scene", f"{crop}, drawn", crop) for crop in SCENE_CROPS]
    return {example.name: example for example in examples}


def cards(examples: dict[str, Example]) -> list[Json]:
    return [
        {"name": example.name, "caption": example.caption, "thumbnail": thumbnail}
        for example in examples.values()
        if (thumbnail := _thumbnail(example))
    ]


@lru_cache(maxsize=len(SCENE_CROPS))
def scene_of(example: Example) -> Scene:
    assert example.crop
    return draw_scene(example.crop)


@lru_cache(maxsize=2 * MOST_EXAMPLES)
def _thumbnail(example: Example) -> str:
    """Empty for a file that is no photo."""
    try:
        rgb = read_photo(example.path, longest_px=THUMBNAIL_PX).rgb if example.path else scene_of(example).rgb
    except WeedlensError:
        return ""
    return data_url(rgb, THUMBNAIL_PX)


def _crop_of(path: Path, crops: Sequence[str]) -> str | None:
    """The nearest folder that is named for a crop, or a file name that starts with one."""
    by_name = {crop.casefold(): crop for crop in crops}
    for part in [path.stem.replace("_", "-").split("-")[0], *reversed(path.absolute().parent.parts)]:
        if crop := by_name.get(part.casefold()):
            return crop
    return None
