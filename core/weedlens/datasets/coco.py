"""Labels in COCO JSON."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from weedlens.datasets.contents import Contents, absolute, by_stem, split_named, stem_of
from weedlens.datasets.dataset import Fault
from weedlens.datasets.labels import Box, Drawing, Mark, box_around, number, stated_size, text_of
from weedlens.errors import WeedlensError


class CocoFile:
    """One JSON file: its classes in order of id, the roles that it states, and its photos."""

    def __init__(self, path: Path, contents: Contents) -> None:
        self.path, self.contents, self.name = path, contents, contents.name(path)
        self.split = split_named(path.stem) or contents.split_of(path)
        try:
            document = json.loads(text_of(path.read_bytes(), self.name))
        except json.JSONDecodeError as error:
            raise WeedlensError(
                str(Fault(self.name, f"is not valid JSON: {error.msg}.", error.lineno))
            ) from None
        try:
            self.images = {
                str(image["id"]): (str(image["file_name"]).strip(), image) for image in document["images"]
            }
            self.annotations = defaultdict(list)
            for annotation in document.get("annotations", ()):
                self.annotations[str(annotation["image_id"])].append(annotation)
            used = {str(annotation["category_id"]) for annotation in document.get("annotations", ())}
            categories = sorted(document["categories"], key=lambda category: float(category["id"]))
            self.names = {str(category["id"]): str(category["name"]).strip() for category in categories}
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else "it needs images and categories"
            raise WeedlensError(f"{self.name} is not a COCO file: {cause}.") from None
        if len(self.images) < len(document["images"]) or len(self.names) < len(categories):
            raise WeedlensError(f"{self.name} gives one id to two images or two categories.")
        # Roboflow adds the project's name as an unused category, which is the parent of the real ones.
        real = [
            category
            for category in categories
            if str(category["id"]) in used
            or not any(o is not category and o.get("supercategory") == category["name"] for o in categories)
        ]
        self.classes = [self.names[str(category["id"])] for category in real]
        self.roles = {self.names[str(c["id"])]: c["role"] for c in real if c.get("role") in ("crop", "weed")}
        self.is_labelled = "annotations" in document

    def drawings(self, faults: list[Fault]) -> Iterator[tuple[Path, Drawing]]:
        contents, missing, crowded = self.contents, [], []
        photos_by_stem = by_stem(contents.photos)
        if strays := [image_id for image_id in self.annotations if image_id not in self.images]:
            faults.append(Fault(self.name, f"has annotations of image {strays[0]}, which it does not list."))
        for image_id, (file_name, image) in self.images.items():
            written = Path(file_name.replace("\\", "/").lstrip("/"))
            exact = [absolute(base / written) for base in (self.path.parent, contents.root)]
            namesakes = photos_by_stem.get(stem_of(written), [])
            namesakes = [path for path in namesakes if path.name == written.name] or namesakes
            place = absolute(contents.root / "images" / (self.split or "") / written)
            matches = [path for path in exact if path in namesakes][:1] or contents.nearest(place, namesakes)
            if not matches and len(namesakes) == 1:
                matches = namesakes
            if not matches:
                missing.append(written)
                continue
            if len(matches) > 1:
                faults.append(contents.ambiguity(self.path, matches))
            marks = []
            for annotation in self.annotations.get(image_id, ()):
                try:
                    if annotation.get("iscrowd") in (1, "1"):
                        crowded.append(written)
                    else:
                        marks.append(Mark(self._class_of(annotation), _box_of(annotation)))
                except ValueError as error:
                    faults.append(
                        Fault(self.name, f"annotation {annotation.get('id')} of {written.name} {error}")
                    )
            yield matches[0], Drawing(marks, stated_size(image.get("width"), image.get("height")))
        contents.summarise(missing, f"listed in {self.name} but not found, so left out.", faults)
        contents.summarise(crowded, "a crowd region is not one plant, and was left out.", faults)

    def _class_of(self, annotation: dict[str, Any]) -> str:
        if (name := self.names.get(str(annotation["category_id"]))) is None:
            raise ValueError(f"has the category {annotation['category_id']!r}, which the file does not list.")
        return name


def find_coco_files(contents: Contents) -> list[Path]:
    """Told by their keys, without parsing the thousands of other JSON files that some datasets have."""

    def is_coco(data: bytes) -> bool:
        return all(re.search(rb'"%s"\s*:\s*\[' % key, data) for key in (b"images", b"categories"))

    return [p for p in contents.files(".json") if "coco" in p.name.lower() or is_coco(p.read_bytes())]


def _box_of(annotation: dict[str, Any]) -> Box:
    box, outlines = annotation.get("bbox"), annotation.get("segmentation")
    if isinstance(box, list) and len(box) == 4:
        x, y, width, height = map(number, box)
        return x, y, x + width, y + height
    if not box and isinstance(outlines, list):
        xy = [number(value) for part in outlines for value in (part if isinstance(part, list) else [part])]
        if len(xy) >= 6:
            return box_around(xy)
    raise ValueError("has neither a bbox of four numbers nor a polygon.")
