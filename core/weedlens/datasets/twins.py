"""Finding twins: copies of one photo that were flipped, turned, resized, brightened or saved again.

Two fingerprints of a photo's fine texture are compared by correlation. One covers the whole frame,
squeezed square, in its eight flips and quarter turns. The other covers the central disc in polar
coordinates, where a turn by any angle is a shift.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from weedlens.errors import WeedlensError
from weedlens.parallel import in_parallel
from weedlens.photos.exif import TURNS, upright
from weedlens.photos.photo import Rgb
from weedlens.photos.pixels import resize
from weedlens.photos.reader import read_photo

Floats = NDArray[np.float32]

WORKING_PX = 128
FRAME_PX, RINGS, ANGLES = 32, 16, 96
# Unrelated field photos correlate at under 0.35. The disc is tried at more angles, so it needs more.
FRAME_LIKENESS, DISC_LIKENESS = 0.5, 0.6
CANDIDATES = 12  # The photos with the most similar discs, which are compared at every angle.
ROWS_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Fingerprint:
    frame: Floats  # (FRAME_PX, FRAME_PX)
    disc: NDArray[np.complex64]  # (RINGS, frequencies): each ring's spectrum


def fingerprint(rgb: Rgb) -> Fingerprint:
    height, width = rgb.shape[:2]
    side = min(height, width)
    top, left = (height - side) // 2, (width - side) // 2
    centre = _texture(rgb[top : top + side, left : left + side], 2 * FRAME_PX)
    radii = np.sqrt((np.arange(RINGS, dtype=np.float32) + 0.5) / RINGS)[:, None] * (FRAME_PX - 3)
    angles = np.arange(ANGLES, dtype=np.float32) * np.float32(2 * np.pi / ANGLES)
    middle = FRAME_PX - 0.5
    rings = cv2.remap(
        centre, middle + radii * np.cos(angles), middle + radii * np.sin(angles), cv2.INTER_LINEAR
    )
    # What is the same all round a ring, such as a plant in the middle, does not tell photos apart.
    disc = np.fft.rfft(_unit(rings - rings.mean(1, keepdims=True))).astype(np.complex64)
    whole = cv2.resize(centre if width == height else _texture(rgb, 2 * FRAME_PX), (FRAME_PX, FRAME_PX))
    return Fingerprint(_unit(whole - whole.mean()), disc)


def read_fingerprints(paths: Sequence[Path]) -> list[Fingerprint | WeedlensError]:
    """Each photo's fingerprint, or why it cannot be read."""

    def read(path: Path) -> Fingerprint | WeedlensError:
        try:
            return fingerprint(read_photo(path, WORKING_PX).rgb)
        except WeedlensError as error:
            return WeedlensError(str(error))  # Without its traceback, which holds the file's bytes.

    return list(in_parallel(read, paths))


def find_twins(paths: Sequence[Path]) -> NDArray[np.int64]:
    """A group number for each photo; twins share theirs. An unreadable photo stands alone."""
    return group_twins(read_fingerprints(paths))


def group_twins(prints: Sequence[Fingerprint | WeedlensError]) -> NDArray[np.int64]:
    readable = {index: one for index, one in enumerate(prints) if isinstance(one, Fingerprint)}
    pairs = np.zeros((0, 2), np.int64)
    if len(readable) > 1:
        frames, discs = (
            np.stack([p.frame for p in readable.values()]),
            np.stack([p.disc for p in readable.values()]),
        )
        pairs = np.array(list(readable))[np.vstack([_like_frames(frames), _like_discs(discs)])]
    return connect(len(prints), pairs)


def connect(count: int, pairs: NDArray[np.int64]) -> NDArray[np.int64]:
    """Number the groups that these pairs link, in order of their first member."""
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(pairs), bool), tuple(pairs.reshape(-1, 2).T)), (count, count))
    return np.asarray(csgraph.connected_components(links, directed=False)[1], np.int64)


def _texture(rgb: Rgb, side_px: int) -> Floats:
    """Fine detail with its contrast evened out, so that the soil counts as much as the plant."""
    grey = cv2.cvtColor(resize(rgb, (2 * side_px, 2 * side_px)), cv2.COLOR_RGB2GRAY).astype(np.float32)
    small = cv2.resize(grey, (side_px, side_px))
    detail = cv2.GaussianBlur(small, (0, 0), 0.8) - cv2.GaussianBlur(small, (0, 0), 2)
    return np.asarray(detail / np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 3) + 0.05))


def _unit(values: NDArray[np.floating]) -> Floats:
    """Scaled to length 1; a blank photo stays near 0, and is nobody's twin."""
    return np.asarray(values / max(float(np.linalg.norm(values)), 1), np.float32)


def _like_frames(frames: Floats) -> NDArray[np.int64]:
    flat, pairs = frames.reshape(len(frames), -1), []
    for start in range(0, len(frames), ROWS_AT_ONCE):
        for turn in TURNS:
            turned = np.stack(
                [upright(frame, turn).ravel() for frame in frames[start : start + ROWS_AT_ONCE]]
            )
            pairs.append(np.argwhere(turned @ flat[start:].T > FRAME_LIKENESS) + start)
    return np.vstack(pairs)


def _like_discs(discs: NDArray[np.complex64]) -> NDArray[np.int64]:
    # The strength of each frequency survives any turn or flip, and picks the few pairs worth a full look.
    strengths = np.sqrt(np.abs(discs[:, :, 1 : ANGLES // 4])).reshape(len(discs), -1)
    strengths -= strengths.mean(0)
    strengths /= np.linalg.norm(strengths, axis=1, keepdims=True) + 1e-9
    count, pairs = min(CANDIDATES, len(discs) - 1), []
    for start in range(0, len(discs), ROWS_AT_ONCE):
        nearest = np.argpartition(-strengths[start : start + ROWS_AT_ONCE] @ strengths.T, count)[
            :, : count + 1
        ]
        own, others = discs[start : start + ROWS_AT_ONCE], discs[nearest]
        spectra = [np.einsum("irf,icrf->icf", side, others) for side in (own.conj(), own)]  # plain, mirrored
        likeness = np.fft.irfft(spectra, 2 * ANGLES).max((0, 3)) * 2
        rows, columns = np.nonzero(likeness > DISC_LIKENESS)
        pairs.append(np.stack([rows + start, nearest[rows, columns]], 1))
    return np.vstack(pairs)
