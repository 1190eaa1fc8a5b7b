"""One crop's training photos, decoded once at the scale that the network will see."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from weedlens.datasets.dataset import Example
from weedlens.parallel import in_parallel
from weedlens.photos.photo import Rgb
from weedlens.photos.pixels import fit, level_exposure
from weedlens.photos.reader import read_photo


@dataclass(frozen=True, eq=False)
class Picture:
    """Pixels with their boxes and, when there is a teacher, its features for the same ground."""

    rgb: Rgb
    xyxy_px: NDArray[np.float32]
    class_ids: NDArray[np.int64]
    lesson: NDArray[np.float32] | None = None  # (rows, columns, features)


class PhotoBank:
    """Keeps the pixels in a mapped file, so that a large dataset need not fit in memory."""

    def __init__(self, examples: Sequence[Example], input_size: int, file: Path) -> None:
        self.examples, self.input_size, self.file = examples, input_size, file
        self.lessons: Sequence[NDArray[np.float16]] | None = None
        shape = (len(examples), input_size, input_size, 3)
        self._pixels = np.lib.format.open_memmap(file, "w+", np.uint8, shape)
        self._shapes = list(in_parallel(self._store, range(len(examples))))
        self._pixels.flush()

    def _store(self, index: int) -> tuple[int, int]:
        photo = read_photo(self.examples[index].path, longest_px=self.input_size)
        rgb = level_exposure(fit(photo.rgb, self.input_size))
        self._pixels[index, : rgb.shape[0], : rgb.shape[1]] = rgb
        return rgb.shape[0], rgb.shape[1]

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, index: int) -> Picture:
        (height, width), example = self._shapes[index], self.examples[index]
        return Picture(
            np.asarray(self._pixels[index, :height, :width]),
            example.xyxy_unit * np.array([width, height] * 2, np.float32),
            example.class_ids,
            None if self.lessons is None else self.lessons[index].astype(np.float32),
        )

    # Loader processes on Windows and macOS get a pickle, which must not hold the pixels.
    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_pixels": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        self.__dict__.update(state)
        self._pixels = np.load(self.file, mmap_mode="r")
