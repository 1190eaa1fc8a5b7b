"""A batch of uploaded photos, through the same work as `weedlens detect`."""

import zipfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import weedlens
from weedlens.detection.engines.choice import EngineName
from weedlens.detection.framing import View
from weedlens.errors import WeedlensError
from weedlens.photos.finding import FoundPhoto
from weedlens.survey.batch import Batch, PhotoResult, detect_photos
from weedlens_app.detecting import batch_summary, batch_warning, draw_plants
from weedlens_app.settings import Limits

TABLES = ("detections.csv", "photos.csv", "summary.csv")
ARCHIVE = "weedlens-results.zip"


@dataclass(frozen=True)
class Job:
    """Plain values, so that it can be sent to the process that has the GPU."""

    photos: list[FoundPhoto]
    model: Path
    crop: str
    view: View
    confidence: float | None
    area_m2: float | None
    out: Path
    engine: EngineName = "auto"


@dataclass(frozen=True)
class Outcome:
    batch: Batch
    results: list[PhotoResult]
    files: list[Path]
    device: str

    @property
    def as_json(self) -> dict[str, Any]:
        return {
            "summary": batch_summary(self.batch),
            "warning": batch_warning(self.batch),
            "device": self.device,
            "photos": [_photo_json(result) for result in self.results],
        }


def admit(uploads: Sequence[str], limits: Limits) -> list[FoundPhoto]:
    """The uploads under their own names, made unique; or a refusal, before any is decoded."""
    if not uploads:
        raise WeedlensError("Add some photos first.")
    if len(uploads) > limits.batch_photos:
        raise WeedlensError(f"That is {len(uploads)} photos. {limits.of_a_batch}")
    photos, seen = [], Counter[str]()
    for path in map(Path, uploads):
        if not path.is_file():
            raise WeedlensError(f"The server no longer has {path.name}; add the photos again.")
        path.touch()  # Its time to expire starts again.
        with path.open("rb") as file:
            limits.check_pixels(file, path.name)
        seen[path.name] += 1
        photos.append(
            FoundPhoto(path, path.name if seen[path.name] == 1 else f"{seen[path.name]}/{path.name}")
        )
    return photos


def run_job(job: Job, progress: Callable[[int], object] = lambda _: None) -> Outcome:
    detector = weedlens.load(job.model, job.crop, job.engine)
    results: list[PhotoResult] = []

    def report(result: PhotoResult) -> None:
        results.append(result)
        progress(len(results))

    options: dict[str, Any] = {"view": job.view, "confidence": job.confidence, "area_m2": job.area_m2}
    batch = detect_photos(detector, job.photos, job.out, draw=draw_plants, report=report, **options)
    tables = [job.out / name for name in TABLES]
    with zipfile.ZipFile(job.out / ARCHIVE, "w") as archive:
        for path in [*tables, *(result.picture for result in results if result.picture)]:
            archive.write(path, path.relative_to(job.out))
    return Outcome(batch, results, [*tables, job.out / ARCHIVE], detector.device)


def _photo_json(result: PhotoResult) -> dict[str, Any]:
    if (plants := result.plants) is None:
        return {"photo": result.name, "status": "refused", "message": result.message}
    rows = zip(plants.labels, plants.roles, plants.confidence.tolist(), plants.xyxy.tolist(), strict=True)
    return {
        "photo": result.name,
        "status": "ok",
        "message": result.message,
        "weeds": plants.weeds,
        "unfamiliar": plants.unfamiliar,
        "plants": [
            {
                "label": label,
                "role": role,
                "confidence": round(score, 4),
                "xyxy": [round(px, 1) for px in xyxy],
            }
            for label, role, score, xyxy in rows
        ],
    }
