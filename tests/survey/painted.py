"""Photos with painted plants, and a detector that finds paint, so that every count is known."""

import io
from types import SimpleNamespace

import cv2
import numpy as np
from PIL import Image

from weedlens.detection.framing import Framing
from weedlens.detection.plants import Plants
from weedlens.models.description import Crop, PlantClass
from weedlens.photos.reader import read_photo
from weedlens.survey.intake import add_photos
from weedlens.survey.scanning import choice_of, scan
from weedlens.survey.shelf import Shelf
from weedlens.survey.visit import Reviewer

CLASSES = (PlantClass(name="maize", role="crop"), PlantClass(name="dock", role="weed", unit="clumps"))
SOIL, SKY = (120, 90, 70), (90, 140, 250)
PAINT = {"maize": (0, 250, 0), "dock": (0, 130, 0)}


def box(index):
    """The nth plant's place on a 200×100 photo."""
    return (10 + 30 * index, 40, 30 + 30 * index, 60)


def painted(docks=0, maize=0, ground=SOIL, seed=0):
    """A PNG with 20 px squares in a row. On SKY it is unfamiliar."""
    grain = cv2.resize(
        np.random.default_rng(seed).integers(0, 9, (25, 50), np.uint8), (200, 100), interpolation=0
    )
    rgb = (np.array(ground) - grain[..., None]).astype(np.uint8)
    for index, label in enumerate(["dock"] * docks + ["maize"] * maize):
        x1, y1, x2, y2 = box(index)
        rgb[y1:y2, x1:x2] = PAINT[label]
    Image.fromarray(rgb).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


class PaintDetector:
    """Confidence falls by 0.1 a plant from 0.9. `shift` moves the boxes, as another model would."""

    input_size, threshold, device = 64, 0.25, "none"

    def __init__(self, name="paint", shift=0, classes=CLASSES):
        self.name, self.shift = name, shift
        self.crop = Crop(name="maize", classes=classes, input_size=64)
        self.model = SimpleNamespace(fingerprint=name)

    def detect(self, photo, view="auto", confidence=None, shared=False):
        photo = read_photo(photo)
        found = [
            (np.add(box(index), self.shift), class_id)
            for index in range(6)
            for class_id, paint in enumerate(PAINT.values())
            if tuple(photo.rgb[50, box(index)[0] + 10]) == paint
        ]
        plants = Plants(
            np.array([xyxy for xyxy, _ in found], np.float32).reshape(-1, 4),
            (0.9 - 0.1 * np.arange(len(found))).astype(np.float32),
            np.array([class_id for _, class_id in found], np.int64),
            self.crop.classes,
            photo.size_wh,
            Framing.close_up(photo.size_wh, 64),
            unfamiliar=bool(photo.rgb[0, 0, 2] > 200),
        )
        return plants.above(self.threshold if confidence is None else confidence)


def use(visit, detector):
    visit.configure(model=choice_of(detector.model, detector.crop, detector.name))
    scan(visit, detector)


def scanned_visit(folder, files, **settings):
    visit = Shelf(folder).create(**settings)
    list(add_photos(visit, [(name, lambda data=data: data) for name, data in files.items()]))
    use(visit, PaintDetector())
    return visit


def edit(visit, photo_id, action="plant", by="Ana", seen=None, **fields):
    """As a reviewer who has the photo fresh on screen, unless `seen` says otherwise."""
    review = visit.review(photo_id)
    if action == "check":
        fields.setdefault("shown", [plant.key for plant in review.plants if plant.status == "suggested"])
    if isinstance(fields.get("key"), int):
        fields["key"] = f"{review.settings.model.key}/{fields['key']}"
    return visit.edit(
        photo_id, {"action": action, **fields}, Reviewer(by, by), review.revision if seen is None else seen
    )
