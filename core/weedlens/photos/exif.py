"""What EXIF says: which way is up, and where, when and with what lens a photo was taken."""

import math
import struct
from datetime import datetime
from typing import Any

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from weedlens.boxes import Boxes
from weedlens.photos.photo import Metadata, Rgb

# What turns stored pixels upright: whether to transpose, then whether to mirror x and y.
TURNS = {
    1: (False, False, False),
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}
BROKEN_EXIF = (SyntaxError, ValueError, TypeError, KeyError, OSError, ZeroDivisionError, struct.error)


def exif_of(source: Image.Image | bytes | None) -> Image.Exif:
    """The EXIF of an image or of a raw block. A broken block is no reason to refuse good pixels."""
    try:
        if isinstance(source, Image.Image):
            return source.getexif()
        exif = Image.Exif()
        exif.load(source or b"")
        return exif
    except BROKEN_EXIF:
        return Image.Exif()


def orientation_of(exif: Image.Exif) -> int:
    orientation = exif.get(Base.Orientation)
    return int(orientation) if orientation in TURNS else 1


def upright_size(size_wh: tuple[int, int], orientation: int) -> tuple[int, int]:
    """The size once turned. Given the upright size, it returns the stored one."""
    return (size_wh[1], size_wh[0]) if TURNS[orientation][0] else size_wh


def upright(rgb: Rgb, orientation: int) -> Rgb:
    transpose, mirror_x, mirror_y = TURNS[orientation]
    turned = cv2.transpose(rgb) if transpose else rgb
    if mirror_x or mirror_y:
        axis = -1 if mirror_x and mirror_y else int(mirror_x)
        turned = cv2.flip(turned, axis, dst=turned if transpose else None)
    return np.asarray(turned)


def upright_boxes(xyxy_unit: Boxes, orientation: int) -> Boxes:
    """Move boxes as `upright` moves their pixels."""
    transpose, *mirrored = TURNS[orientation]
    turned = xyxy_unit[:, [1, 0, 3, 2]] if transpose else xyxy_unit
    return np.where(mirrored * 2, 1 - turned[:, [2, 3, 0, 1]], turned)


def metadata_of(exif: Image.Exif) -> Metadata:
    gps, camera = _section(exif, IFD.GPSInfo), {**_section(exif, None), **_section(exif, IFD.Exif)}
    latitude = _degrees(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef), 90)
    longitude = _degrees(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef), 180)
    # Cameras without a fix write zeros.
    if latitude is None or longitude is None or latitude == longitude == 0:
        latitude = longitude = None
    times = (_time(camera.get(tag)) for tag in (Base.DateTimeOriginal, Base.DateTimeDigitized, Base.DateTime))
    return Metadata(
        latitude,
        longitude,
        next(filter(None, times), None),
        _length(camera.get(Base.FocalLength)),
        _length(camera.get(Base.FocalLengthIn35mmFilm)),
    )


def _section(exif: Image.Exif, section: IFD | None) -> dict[int, Any]:
    try:
        return dict(exif) if section is None else exif.get_ifd(section)
    except BROKEN_EXIF:
        return {}


def _degrees(value: Any, hemisphere: Any, limit: float) -> float | None:
    try:
        parts = value if isinstance(value, tuple) else (value,)
        degrees = sum(float(part) / 60**place for place, part in enumerate(parts))
        negative = hemisphere and hemisphere[:1].upper() in ("S", "W", b"S", b"W")
    except (*BROKEN_EXIF, AttributeError):
        return None
    if not abs(degrees) <= limit:
        return None
    return -abs(degrees) if negative else degrees


def _length(value: Any) -> float | None:
    try:
        return float(value) if 0 < float(value) < math.inf else None
    except BROKEN_EXIF:
        return None


def _time(value: Any) -> datetime | None:
    try:
        return datetime.fromisoformat(value[:10].replace(":", "-") + value[10:19])
    except (*BROKEN_EXIF, AttributeError):
        return None
