"""The reader's CPU time, and what `weedlens detect` needs for huge photos and long batches. Linux only."""

import argparse
import io
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import Image

from weedlens.photos.photo import Rgb
from weedlens.photos.reader import read_photo
from weedlens.photos.scene import draw_scene

DETECT = """
import atexit, re, time
from weedlens_app.cli.main import main
peak_kib = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print(time.process_time(), peak_kib()))
main()
"""


def cost_of_detecting(photos: Path) -> str:
    """The CPU time and peak memory of `weedlens detect` in a process of its own."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-c", DETECT, "detect", str(photos), "--crop", "soy", "--out", out]
        seconds, peak_kib = map(
            float, subprocess.check_output(command, stderr=subprocess.DEVNULL).split()[-2:]
        )
    return f"{seconds:.1f} s of CPU, {peak_kib * 1024 / 1e9:.2f} GB"


def pillow(**options: object) -> Callable[[Rgb, Path], object]:
    return lambda rgb, path: Image.fromarray(rgb).save(path, **options)  # type: ignore[arg-type]


def plain(rgb: Rgb) -> Image.Image:
    return Image.new("RGB", (rgb.shape[1], rgb.shape[0]), (128, 128, 128))


WRITERS: dict[str, Callable[[Rgb, Path], object]] = {
    "baseline.jpg": pillow(),
    "progressive.jpg": pillow(progressive=True, subsampling=0),
    "8-bit.png": pillow(compress_level=1),
    "8-bit.bmp": pillow(),
    "8-bit.tif": pillow(),
    "16-bit.tif": lambda rgb, path: cv2.imwrite(
        str(path), rgb[..., ::-1] * np.uint16(257), [cv2.IMWRITE_TIFF_COMPRESSION, 1]
    ),
    # A plain picture takes as much memory to decode, and these encoders are slow or fail on a busy one.
    "lossless.webp": lambda rgb, path: plain(rgb).save(path, lossless=True, method=0, quality=0),
    "8-bit.avif": lambda rgb, path: plain(rgb).save(path, speed=10),
    "8-bit.heic": lambda rgb, path: pillow_heif.from_pillow(plain(rgb)).save(
        path, enc_params={"preset": "ultrafast"}, tile_size=512
    ),
}


def pillow_draft(data: bytes, longest_px: int) -> Rgb:
    image = Image.open(io.BytesIO(data))
    image.draft("RGB", (longest_px, longest_px * image.height // image.width))
    return np.asarray(image)


def decoding_times() -> None:
    scene = draw_scene("soy").rgb
    for rgb, longest_px in (
        (scene, 640),
        *((cv2.resize(scene, (4000, 3000)), px) for px in (480, 2000, 4000)),
    ):
        Image.fromarray(rgb).save(file := io.BytesIO(), "JPEG", quality=92)
        data, row = file.getvalue(), []
        for read in (read_photo, pillow_draft):
            seconds = timeit.repeat(
                partial(read, data, longest_px), timer=time.process_time, number=1, repeat=7
            )
            row.append(f"{read.__name__} {1000 * min(seconds):.1f} ms")
        print(f"{rgb.shape[1]} px, {len(data) / 1e6:.1f} MB, wanted at {longest_px} px:", *row)


def peak_memory(megapixels: float, names: list[str]) -> None:
    height = round((megapixels * 1e6 * 3 / 4) ** 0.5 / 16) * 16
    rgb = np.asarray(cv2.resize(draw_scene("soy").rgb, (height * 4 // 3 // 2 * 2, height)), np.uint8)
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            WRITERS[name](rgb, path := Path(folder) / name)
            print(f"{name}, {rgb.size / 3e6:.0f} MP: {cost_of_detecting(path)}", flush=True)


def batch_growth(counts: list[int]) -> None:
    Image.fromarray(draw_scene("soy").rgb).save(file := io.BytesIO(), "JPEG", quality=92)
    for count in counts:
        with tempfile.TemporaryDirectory() as folder:
            for index in range(count):
                (Path(folder) / f"{index}.jpg").write_bytes(file.getvalue())
            print(f"{count} photos: {cost_of_detecting(Path(folder))}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megapixels", type=float, default=200)
    parser.add_argument("--formats", nargs="*", choices=WRITERS, default=list(WRITERS))
    parser.add_argument("--batches", nargs="*", type=int, default=[100, 1000])
    arguments = parser.parse_args()
    decoding_times()
    peak_memory(arguments.megapixels, arguments.formats)
    batch_growth(arguments.batches)
