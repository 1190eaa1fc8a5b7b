"""Writing a dataset as YOLO or COCO, into a folder of its own."""

import json
import os
import shutil
import tempfile
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from PIL import Image

from weedlens.datasets.dataset import Dataset, Example
from weedlens.errors import WeedlensError
from weedlens.photos.formats import SIGNATURE_BYTES, format_of
from weedlens.photos.photo import Rgb
from weedlens.photos.reader import printable, read_photo, read_photo_header

# What every training tool reads. Anything else, or anything that relies on an EXIF rotation, is converted.
PLAIN_SUFFIXES = {"Jpeg": (".jpg", ".jpeg"), "Png": (".png",)}
JPEG_QUALITY = 95


def write_yolo(dataset: Dataset, folder: Path) -> Path:
    """Write the ultralytics layout, and return its `data.yaml`."""
    with new_folder(folder) as scratch:
        fill_yolo(dataset, scratch)
    return folder / "data.yaml"


def fill_yolo(dataset: Dataset, folder: Path) -> dict[str, list[str]]:
    """Write into an existing folder, and return each split's file stems."""
    stems = {split: unique_stems(examples) for split, examples in dataset.splits.items() if examples}
    for split in stems:
        for example, stem in zip(dataset.splits[split], stems[split], strict=True):
            _copy_photo(example.path, folder / "images" / split, stem)
            write_yolo_labels(example, folder / "labels" / split / f"{stem}.txt")
    config = {
        **{split: f"images/{split}" for split in stems},
        "names": dict(enumerate(dataset.classes)),
        "roles": dict(zip(dataset.classes, dataset.roles, strict=True)),
    }
    (folder / "data.yaml").write_text(yaml.safe_dump(config, sort_keys=False, allow_unicode=True), "utf-8")
    return stems


def write_yolo_labels(example: Example, path: Path) -> None:
    corners = example.xyxy_unit.astype(float).reshape(-1, 2, 2)
    boxes = np.hstack([corners.mean(1), corners[:, 1] - corners[:, 0]])
    rows = zip(example.class_ids, boxes, strict=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "".join(f"{id_} {x:.6f} {y:.6f} {w:.6f} {h:.6f}\n" for id_, (x, y, w, h) in rows), "utf-8"
    )


def write_coco(dataset: Dataset, folder: Path) -> Path:
    """Write `images/<split>/` and `annotations/instances_<split>.json`, and return the folder."""
    with new_folder(folder) as scratch:
        (scratch / "annotations").mkdir()
        for split, examples in dataset.splits.items():
            stems = zip(examples, unique_stems(examples), strict=True)
            photos = [_copy_photo(example.path, scratch / "images" / split, stem) for example, stem in stems]
            document = json.dumps(_coco_document(dataset, examples, photos), indent=1)
            (scratch / "annotations" / f"instances_{split}.json").write_text(document, "utf-8")
    return folder


def _coco_document(dataset: Dataset, examples: Sequence[Example], photos: Sequence[Path]) -> dict[str, Any]:
    images, annotations = [], list[dict[str, Any]]()
    for image_id, (example, photo) in enumerate(zip(examples, photos, strict=True), 1):
        width, height = read_photo_header(photo).size_wh
        images.append({"id": image_id, "file_name": photo.name, "width": width, "height": height})
        boxes = (example.xyxy_unit.astype(float) * ([width, height] * 2)).tolist()
        for class_id, (x1, y1, x2, y2) in zip(example.class_ids.tolist(), boxes, strict=True):
            annotation = {"id": len(annotations) + 1, "image_id": image_id, "category_id": class_id + 1}
            box = [round(value, 3) for value in (x1, y1, x2 - x1, y2 - y1)]
            annotations.append({**annotation, "bbox": box, "area": round(box[2] * box[3], 3), "iscrowd": 0})
    roles = enumerate(zip(dataset.classes, dataset.roles, strict=True), 1)
    categories = [{"id": index, "name": name, "role": role} for index, (name, role) in roles]
    info = {"description": dataset.name}
    return {
        "info": info,
        "licenses": [],
        "images": images,
        "annotations": annotations,
        "categories": categories,
    }


def check_free(folder: Path, source: Path | None = None) -> None:
    """Refuse a folder whose files would be mixed with the new ones, or that lies in the `source` dataset."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise WeedlensError(f"{printable(folder)} is not an empty folder; choose a new one.")
    check_outside(folder, source)


def check_outside(folder: Path, source: Path | None) -> None:
    """New photos in a dataset's folder would become part of it."""
    if source and folder.resolve().is_relative_to(source.resolve()):
        raise WeedlensError(f"{printable(folder)} is inside the dataset; choose a folder outside it.")


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A hidden place to write, whose contents move into `folder` only if all goes well."""
    check_free(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
        yield Path(scratch)
        for path in list(Path(scratch).iterdir()):
            path.rename(folder / path.name)


def unique_stems(examples: Sequence[Example]) -> list[str]:
    """The photos' own names, numbered where two would share a label file on any system."""
    stems: dict[str, str] = {}
    for example in examples:
        stem = base = os.fsencode(example.path.stem).decode(errors="replace").lstrip(".") or "photo"
        count = 1
        while (key := unicodedata.normalize("NFC", stem).casefold()) in stems:
            count += 1
            stem = f"{base}-{count}"
        stems[key] = stem
    return list(stems.values())


def save_jpeg(rgb: Rgb, path: Path) -> None:
    Image.fromarray(rgb).save(path, "JPEG", quality=JPEG_QUALITY, subsampling=0)


def _copy_photo(source: Path, folder: Path, stem: str) -> Path:
    """A copy and never a link, since other tools rewrite a dataset's photos in place."""
    folder.mkdir(parents=True, exist_ok=True)
    is_upright = read_photo_header(source).orientation == 1
    with source.open("rb") as file:
        suffixes = PLAIN_SUFFIXES.get(format_of(file.read(SIGNATURE_BYTES)) or "")
    if suffixes and is_upright:
        suffix = source.suffix if source.suffix.lower() in suffixes else suffixes[0]
        return Path(shutil.copyfile(source, folder / f"{stem}{suffix}"))
    save_jpeg(read_photo(source).rgb, folder / f"{stem}.jpg")
    return folder / f"{stem}.jpg"
