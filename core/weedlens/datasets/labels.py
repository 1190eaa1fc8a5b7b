"""One photo's label file, in YOLO text or Pascal VOC."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from weedlens.datasets.dataset import Fault
from weedlens.errors import WeedlensError
from weedlens.photos.exif import upright_boxes, upright_size

Box = tuple[float, float, float, float]
Labels = tuple[NDArray[np.float32], NDArray[np.int64]]

SLACK = 0.1  # How far past the photo's edge a coordinate can be, as a share of it, and still be a slip.
SHAPE_TOLERANCE = 0.02


@dataclass(frozen=True)
class Mark:
    """One object as its file has it: a class by number or name, and a box."""

    label: int | str
    xyxy: Box
    line: int | None = None


@dataclass(frozen=True)
class Drawing:
    """Marks in pixels, and the size of the picture that they were drawn on, if the file gives it."""

    marks: list[Mark]
    size_wh: tuple[float, float] | None


def read_label_file(data: bytes, file_name: str, classes: Sequence[str], size_wh: tuple[int, int]) -> Labels:
    """Boxes as fractions of the upright photo, and class ids, from a YOLO `.txt` or a VOC `.xml`."""
    faults: list[Fault] = []
    if file_name.lower().endswith(".xml"):
        if (drawing := read_voc(data, file_name, faults)) is None:
            raise WeedlensError(str(faults[0]) if faults else f"{file_name} is not a Pascal VOC file.")
        marks = to_unit(drawing, size_wh, 1, file_name, faults)
    else:
        marks = read_yolo(data, file_name, faults)
    labels = to_arrays(marks, classes, file_name, faults)
    if fatal := [fault for fault in faults if fault.fatal]:
        raise WeedlensError(str(fatal[0]))
    return labels


def text_of(data: bytes, file_name: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise WeedlensError(f"{file_name} is not UTF-8 text; save it again as UTF-8.") from None


def read_yolo(data: bytes, file_name: str, faults: list[Fault]) -> list[Mark]:
    """Each row for what it is: a box, or a polygon that becomes its box."""
    try:
        rows = text_of(data, "it").splitlines()
    except WeedlensError as error:
        faults.append(Fault(file_name, str(error)))
        return []
    marks = []
    for line, row in enumerate(rows, 1):
        fields = row.partition("#")[0].replace(";", " ").split()
        if len(fields) < 5:
            fields = " ".join(fields).replace(",", " ").split()
        try:
            if fields:
                marks.append(_yolo_mark([field.strip(",").replace(",", ".") for field in fields], line))
        except ValueError as error:
            faults.append(Fault(file_name, str(error), line))
    return marks


def _yolo_mark(fields: list[str], line: int) -> Mark:
    if len(fields) < 5 or len(fields) % 2 == 0:
        extra = " Remove the last if it is a confidence." if len(fields) == 6 else ""
        raise ValueError(f"has {len(fields)} values, not `class x y width height` or a polygon.{extra}")
    values = [number(field) for field in fields[1:]]
    if max(values) > 1 + SLACK or min(values) < -SLACK:
        worst = max(values, key=lambda value: abs(value - 0.5))
        raise ValueError(f"has the coordinate {worst:g}; YOLO's are fractions of the photo, from 0 to 1.")
    if len(values) == 4:
        x, y, width, height = values
        box = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    else:
        box = box_around(values)
    try:
        class_id = float(fields[0])
    except ValueError:
        return Mark(fields[0], box, line)
    return Mark(int(class_id) if class_id.is_integer() else fields[0], box, line)


def read_voc(data: bytes, file_name: str, faults: list[Fault]) -> Drawing | None:
    """None if the file is broken, which is a fault, or is some other XML, which is not."""
    text = data.removeprefix(b"\xef\xbb\xbf")
    parser: ElementTree.XMLPullParser[ElementTree.Element] = ElementTree.XMLPullParser(["start"])
    lines: dict[ElementTree.Element, int] = {}
    try:
        for line, row in enumerate(text.splitlines(keepends=True), 1):
            parser.feed(row if lines else row.lstrip())
            lines.update((event[-1], line) for event in parser.read_events())  # type: ignore[misc]
        parser.close()
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        faults.append(Fault(file_name, f"is not well-formed XML ({error})."))
        return None
    root = next(iter(lines))
    if root.tag != "annotation" and root.find("object") is None:
        return None
    marks = []
    for item in root.iter("object"):
        try:
            marks.append(Mark(_voc_name(item), _voc_box(item), lines[item]))
        except ValueError as error:
            faults.append(Fault(file_name, str(error), lines[item]))
    return Drawing(marks, stated_size(root.findtext("size/width"), root.findtext("size/height")))


def _voc_name(item: ElementTree.Element) -> str:
    if not (name := item.findtext("name", "").strip()):
        raise ValueError("has an object with no name.")
    return name


def _voc_box(item: ElementTree.Element) -> Box:
    if (box := item.find("bndbox")) is not None:
        return box_around([number(box.findtext(tag, "")) for tag in ("xmin", "ymin", "xmax", "ymax")])
    points = [number(e.text) for e in item.iterfind("polygon//*") if e.tag[0] in "xy"]
    if len(points) < 6:
        raise ValueError("has an object with no bndbox or polygon.")
    return box_around(points)


def number(value: object) -> float:
    try:
        if math.isfinite(result := float(str(value))):
            return result
    except ValueError:
        pass
    raise ValueError(f"has {str(value)[:30]!r} where a number should be.")


def stated_size(width: object, height: object) -> tuple[float, float] | None:
    """Labelling tools write 0 × 0, or nothing, for a photo that they could not measure."""
    try:
        size_wh = number(width), number(height)
    except ValueError:
        return None
    return size_wh if min(size_wh) > 0 else None


def box_around(xy: Sequence[float]) -> Box:
    return min(xy[::2]), min(xy[1::2]), max(xy[::2]), max(xy[1::2])


def to_unit(
    drawing: Drawing, size_wh: tuple[int, int], orientation: int, file_name: str, faults: list[Fault]
) -> list[Mark]:
    """Pixels to fractions of the upright photo, also if the labelling tool ignored its EXIF rotation."""
    drawn_wh, turn = drawing.size_wh or size_wh, 1
    if drawing.marks and not _same_shape(drawn_wh, size_wh):
        sizes = f"was drawn on {drawn_wh[0]:g} × {drawn_wh[1]:g} pixels"
        sizes += f", but the photo has {size_wh[0]} × {size_wh[1]}"
        if _same_shape(drawn_wh, upright_size(size_wh, orientation)):
            turn = orientation
        elif _same_shape(drawn_wh[::-1], size_wh):
            faults.append(Fault(file_name, f"{sizes}; one of them has been turned since."))
        else:
            faults.append(Fault(file_name, f"{sizes}; its boxes were stretched to fit.", fatal=False))
    if drawing.marks and max(max(mark.xyxy) for mark in drawing.marks) <= 1 < min(drawn_wh):
        faults.append(Fault(file_name, "has boxes in fractions of the photo; this format needs pixels."))
    marks = []
    for mark in drawing.marks:
        box = np.array([mark.xyxy]) / (drawn_wh * 2)
        if box.max() > 1 + SLACK or box.min() < -SLACK:
            where = ", ".join(f"{value:g}" for value in mark.xyxy)
            message = f"has the box {where}, far outside {drawn_wh[0]:g} × {drawn_wh[1]:g} pixels."
            faults.append(Fault(file_name, message, mark.line))
        else:
            marks.append(replace(mark, xyxy=tuple(upright_boxes(box, turn)[0].tolist())))
    return marks


def _same_shape(first_wh: Sequence[float], second_wh: Sequence[float]) -> bool:
    return math.isclose(first_wh[0] / first_wh[1], second_wh[0] / second_wh[1], rel_tol=SHAPE_TOLERANCE)


def to_arrays(marks: Sequence[Mark], classes: Sequence[str], file_name: str, faults: list[Fault]) -> Labels:
    """Clip the boxes to the photo, and leave out those that are empty or repeated."""
    kept: dict[tuple[int, tuple[float, ...]], None] = {}
    for mark in marks:
        box = tuple(min(max(value, 0), 1) for value in mark.xyxy)
        if (class_id := class_id_of(mark.label, classes)) is None:
            known = ", ".join(f"{index} {name}" for index, name in enumerate(classes))
            faults.append(
                Fault(file_name, f"has the class {mark.label!r}, but the classes are {known}.", mark.line)
            )
        elif mark.xyxy[2] < mark.xyxy[0] or mark.xyxy[3] < mark.xyxy[1]:
            faults.append(Fault(file_name, "has a box with a negative width or height.", mark.line))
        elif box[2] <= box[0] or box[3] <= box[1]:
            faults.append(Fault(file_name, "has a box with no area, which was left out.", mark.line, False))
        elif (class_id, box) in kept:
            faults.append(Fault(file_name, "repeats a box, which counts once.", mark.line, False))
        else:
            kept[class_id, box] = None
    xyxy_unit = np.array([box for _, box in kept], np.float32).reshape(-1, 4)
    return xyxy_unit, np.array([class_id for class_id, _ in kept], np.int64)


def class_id_of(label: int | str, classes: Sequence[str]) -> int | None:
    if isinstance(label, int):
        return label if 0 <= label < len(classes) else None
    if label in classes:
        return classes.index(label)
    return next((index for index, name in enumerate(classes) if name.casefold() == label.casefold()), None)
