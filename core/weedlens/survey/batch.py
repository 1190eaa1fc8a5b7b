"""A folder of photos to three tables and annotated pictures: the work of `weedlens detect`."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from weedlens.detection.detector import Detector
from weedlens.detection.framing import View
from weedlens.detection.plants import Plants
from weedlens.errors import WeedlensError
from weedlens.parallel import in_parallel
from weedlens.photos.finding import FoundPhoto
from weedlens.photos.photo import Rgb
from weedlens.photos.pixels import fit
from weedlens.photos.reader import read_photo
from weedlens.survey.cover import WORKING_PX, cover_pct, green_mask, working_copy
from weedlens.survey.pictures import is_picture, picture_namer, write_picture
from weedlens.survey.species import Species, Stop, summarise
from weedlens.survey.tables import (
    DETECTION_COLUMNS,
    PHOTO_COLUMNS,
    SUMMARY_COLUMNS,
    Row,
    Table,
    detection_row,
    summary_row,
    to_places,
)

PICTURES_FOLDER = "annotated"
WIDE_PICTURE_PX = 2000

Draw = Callable[[Rgb, Plants], Rgb]


@dataclass(frozen=True)
class PhotoResult:
    """`plants` is None for a refused file, and `message` then says why."""

    name: str
    message: str
    plants: Plants | None = None
    green_cover_pct: float | None = None
    latitude: float | None = None
    longitude: float | None = None
    picture: Path | None = None
    digest: bytes = b""  # the same for copies of one photo


@dataclass(frozen=True)
class Batch:
    """The totals of a run. `views` counts the photos that were read, by the view used.

    `copies` names the photos that repeat an earlier one. They are counted like any other.
    """

    species: tuple[Species, ...]
    views: Counter[str]
    refused: int
    unfamiliar: int
    green_cover_pct: float | None
    copies: tuple[str, ...]

    @property
    def read(self) -> int:
        return self.views.total()


def without_pictures(found: Sequence[FoundPhoto]) -> list[FoundPhoto]:
    """Drop the annotated pictures of earlier runs, whose output folder lay among the photos."""
    return [photo for photo in found if not is_picture(photo.path)]


def detect_photos(
    detector: Detector,
    found: Sequence[FoundPhoto],
    out: Path,
    *,
    view: View = "auto",
    confidence: float | None = None,
    area_m2: float | None = None,
    draw: Draw | None = None,
    report: Callable[[PhotoResult], None] = lambda _: None,
) -> Batch:
    """Write the tables to `out`, and pictures too if there is a `draw`, which gets a reduced copy.

    Only a few photos are in memory at once. `report` hears of each photo in order, and may raise to stop.
    """
    if area_m2 is not None and not 0 < area_m2 < math.inf:
        raise WeedlensError(f"The ground area of a photo must be more than 0 m², not {area_m2}.")
    if confidence is not None and not 0 <= confidence <= 1:
        raise WeedlensError(f"The confidence must be from 0 to 1, not {confidence}.")
    if out.exists() and not out.is_dir():
        raise WeedlensError(f"{out} is a file; name a folder for the results.")
    out.mkdir(parents=True, exist_ok=True)
    path_for = picture_namer(out / PICTURES_FOLDER)
    jobs = ((photo, path_for(photo.name) if draw else None) for photo in found)
    stops, covers, views = [], [], Counter[str]()
    first_with: dict[bytes, str] = {}
    copies = []
    with (
        _table(out / "summary.csv", SUMMARY_COLUMNS) as summary,
        _table(out / "photos.csv", PHOTO_COLUMNS) as photos,
        _table(out / "detections.csv", DETECTION_COLUMNS) as detections,
    ):
        for result in in_parallel(lambda job: _look(detector, *job, view, confidence, draw), jobs):
            photos.add([_photo_row(result, area_m2)])
            if (plants := result.plants) is not None:
                rows = zip(plants.labels, plants.roles, plants.confidence, plants.xyxy, strict=True)
                detections.add(detection_row(result.name, *row) for row in rows)
                stops.append(Stop(plants.counts, area_m2, unfamiliar=plants.unfamiliar))
                covers.append(result.green_cover_pct or 0)
                views[plants.view] += 1
                if first_with.setdefault(result.digest, result.name) != result.name:
                    copies.append(result.name)
            report(result)
        species = tuple(summarise(stops, plant) for plant in detector.crop.classes)
        summary.add(map(summary_row, species))
    unfamiliar = sum(stop.unfamiliar for stop in stops)
    cover = sum(covers) / len(covers) if covers else None
    return Batch(species, views, len(found) - len(stops), unfamiliar, cover, tuple(copies))


def _look(
    detector: Detector,
    found: FoundPhoto,
    picture: Path | None,
    view: View,
    confidence: float | None,
    draw: Draw | None,
) -> PhotoResult:
    try:
        photo = read_photo(found.path, longest_px=WORKING_PX, name=found.name)
        plants = detector.detect(photo, view, confidence, shared=True)
    except WeedlensError as error:
        return PhotoResult(found.name, str(error))
    rgb = working_copy(photo.rgb)
    cover, digest = cover_pct(green_mask(rgb)), hashlib.sha256(rgb[::4].tobytes()).digest()
    if draw and picture:
        # Seedlings in a wide frame would be specks in the working copy.
        if (longest := min(max(plants.framing.canvas_wh), WIDE_PICTURE_PX)) > 1.2 * WORKING_PX:
            rgb = fit(read_photo(photo, longest_px=longest).rgb, longest)
        write_picture(draw(rgb, plants), picture)
    place = photo.metadata
    return PhotoResult(
        found.name, plants.warning, plants, cover, place.latitude, place.longitude, picture, digest
    )


def _photo_row(result: PhotoResult, area_m2: float | None) -> Row:
    if (plants := result.plants) is None:
        return {"photo": result.name, "status": "refused", "message": result.message, "unfamiliar": False}
    return {
        "photo": result.name,
        "status": "ok",
        "message": result.message,
        "weeds": plants.weeds,
        "green_cover_pct": to_places(result.green_cover_pct, 2),
        "unfamiliar": plants.unfamiliar,
        "latitude": to_places(result.latitude, 7),
        "longitude": to_places(result.longitude, 7),
        "width": plants.size_wh[0],
        "height": plants.size_wh[1],
        "view": plants.view,
        "area_m2": area_m2,
    }


@contextmanager
def _table(path: Path, columns: Sequence[str]) -> Iterator[Table]:
    """A table replaces only an earlier one of ours, and only once the run is complete."""
    if path.exists():
        with path.open("r+b") as earlier:  # For writing, to learn now that a spreadsheet has it locked.
            if not earlier.read(200).startswith(",".join(columns[:6]).encode()):
                raise WeedlensError(f"{path} is not as weedlens wrote it; move it, or choose another folder.")
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield Table(file, columns)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
