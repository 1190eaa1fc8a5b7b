"""One photo saved in every form that users have."""

import io

import cv2
import numpy as np
import pillow_heif
from PIL import Image

# What a camera stores for each EXIF orientation, given the upright picture.
STORED = {
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.transpose(1, 0, 2),
    6: lambda a: np.rot90(a),
    7: lambda a: a.transpose(1, 0, 2)[::-1, ::-1],
    8: lambda a: np.rot90(a, -1),
}


def saved(rgb, kind, mode="RGB", **options):
    image, file = Image.fromarray(np.ascontiguousarray(rgb)).convert(mode), io.BytesIO()
    if kind == "HEIF":
        heif = pillow_heif.from_pillow(image)
        heif.save(file, quality=90, enc_params={"preset": "ultrafast"}, **options)
    else:
        fine = {"JPEG": {"subsampling": 0}, "MPO": {}, "WEBP": {"method": 0}, "AVIF": {"speed": 10}}
        image.save(file, kind, **({"quality": 97, **fine[kind]} if kind in fine else {}), **options)
    return file.getvalue()


def turned(rgb, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return saved(STORED[orientation](rgb), kind, exif=exif.tobytes())


def deep(rgb, suffix, white, dtype=np.uint16):
    values = rgb[..., ::-1] * (white / 255)
    options = [cv2.IMWRITE_TIFF_COMPRESSION, 1] if suffix == ".tif" else []
    return cv2.imencode(suffix, (values if white == 1 else values.round()).astype(dtype), options)[
        1
    ].tobytes()


FORMS = {
    "jpeg": lambda rgb: saved(rgb, "JPEG"),
    "progressive jpeg": lambda rgb: saved(rgb, "JPEG", progressive=True),
    "cmyk jpeg": lambda rgb: saved(rgb, "JPEG", "CMYK"),
    "mpo": lambda rgb: saved(rgb, "MPO", save_all=True, append_images=[Image.new("RGB", (16, 16))]),
    "motion photo": lambda rgb: saved(rgb, "JPEG") + b"\0\0\0\x18ftypmp42" + bytes(64),
    "heic": lambda rgb: saved(rgb, "HEIF"),
    "png": lambda rgb: saved(rgb, "PNG", compress_level=1),
    "rgba png": lambda rgb: saved(rgb, "PNG", "RGBA", compress_level=1),
    "16-bit png": lambda rgb: deep(rgb, ".png", 65535),
    "webp": lambda rgb: saved(rgb, "WEBP"),
    "avif": lambda rgb: saved(rgb, "AVIF"),
    "bmp": lambda rgb: saved(rgb, "BMP"),
    "tiff": lambda rgb: saved(rgb, "TIFF"),
    "lzw tiff": lambda rgb: saved(rgb, "TIFF", compression="tiff_lzw"),
    "cmyk tiff": lambda rgb: saved(rgb, "TIFF", "CMYK"),
    "16-bit tiff": lambda rgb: deep(rgb, ".tif", 65535),
    "12-bit tiff": lambda rgb: deep(rgb, ".tif", 4095),
    "float tiff": lambda rgb: deep(rgb, ".tif", 1, np.float32),
}
