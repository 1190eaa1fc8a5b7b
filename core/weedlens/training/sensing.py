"""Fitting a crop's `Senses`: its read-outs of scale and of familiarity."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from weedlens.detection.detector import Detector
from weedlens.detection.framing import Framing
from weedlens.detection.senses import LEAST_WIDE_BREADTH, Floats, Senses
from weedlens.parallel import in_parallel
from weedlens.photos.photo import Rgb
from weedlens.photos.pixels import brighten, fit, resize

MAX_VIEWS = 600
VIEWS_PER_PHOTO = 12
BREADTHS = (0.6, 9.0)
FAMILIAR_BREADTHS = (0.6, 1.7)
RIDGE = 0.003
DIRECTIONS = 48
MARGINS = (1.3, 1.5)
GREY_PHOTOS = 24
WIDE_MARGIN, WIDE_FROM = 1.2, (LEAST_WIDE_BREADTH, 3.0)


def fit_senses(detector: Detector, training: Sequence[Rgb], held_out: Sequence[Rgb]) -> Senses:
    """Both lists hold photos at the detector's input size."""

    def signature(rgb: Rgb) -> Floats:
        framing = Framing.close_up((rgb.shape[1], rgb.shape[0]), detector.input_size)
        return detector.see(framing.tiles(rgb), shared=True)[0].signature

    def observe(seed: int) -> tuple[float, Floats]:
        rng = np.random.default_rng(seed)
        breadth = 1.0 if seed % 3 == 0 else float(np.exp(rng.uniform(*np.log(BREADTHS))))
        return breadth, signature(_view(rng, training, breadth, detector.input_size))

    views = range(min(MAX_VIEWS, VIEWS_PER_PHOTO * len(training)))
    breadths, signatures = map(np.array, zip(*in_parallel(observe, views), strict=True))
    signatures = signatures.astype(np.float64)
    familiar = signatures[(breadths > FAMILIAR_BREADTHS[0]) & (breadths < FAMILIAR_BREADTHS[1])]
    senses = Senses(_ridge(signatures, np.log2(breadths)), *_ellipsoid(familiar), np.zeros(()), np.zeros(()))
    # Photos that shaped the read-outs look too ordinary, so the limits come from others.
    others = np.array(list(in_parallel(signature, held_out)))
    strangeness = senses.strangeness(others)
    broadest = np.quantile([senses.breadth(one[None]) for one in others], 0.99)
    typical = max(np.quantile(strangeness, 0.9), np.quantile(senses.strangeness(familiar), 0.9))
    # Where a photo stripped of its colour hardly stands out, nor will other pictures, and the limit is tight.
    greys = [rgb[..., [1, 1, 1]].copy() for rgb in held_out[:GREY_PHOTOS]]
    foreign = np.median(senses.strangeness(np.array(list(in_parallel(signature, greys)))))
    return replace(
        senses,
        limit=np.array(np.clip(foreign, *np.multiply(MARGINS, typical))),
        wide_from=np.array(np.clip(WIDE_MARGIN * broadest, *WIDE_FROM)),
    )


def _view(rng: np.random.Generator, photos: Sequence[Rgb], breadth: float, input_size: int) -> Rgb:
    """What a camera would see from `breadth` times as high: photos side by side, or part of one."""

    def any_photo() -> Rgb:
        rgb = photos[int(rng.integers(len(photos)))]
        return np.ascontiguousarray(rgb[:: rng.choice([-1, 1]), :: rng.choice([-1, 1])])

    view = any_photo()
    if breadth != 1:
        height, width = fit(view, round(input_size / breadth)).shape[:2]
        # Seams fall anywhere at every breadth, so that they do not give the answer away.
        top, left = (
            (rng.integers(height), rng.integers(width)) if breadth > 1 or rng.random() < 0.5 else (0, 0)
        )
        bottom, right = top + input_size * 3 // 4, left + input_size
        rows = [
            np.hstack([resize(any_photo(), (width, height)) for _ in range(0, right, width)])
            for _ in range(0, bottom, height)
        ]
        view = np.vstack(rows)[top:bottom, left:right]
    if rng.random() < 0.3:  # A photo that was enlarged, or a little out of focus.
        view = fit(fit(view, round(input_size * rng.uniform(0.7, 0.95))), input_size)
    turned = np.ascontiguousarray(np.rot90(view, int(rng.random() < 0.25)))
    return brighten(turned, rng.choice([1, 1, rng.uniform(0.2, 1.35)]))


def _ridge(signatures: Floats, answers: Floats) -> Floats:
    centre, spread = signatures.mean(0), _spread(signatures)
    x = (signatures - centre) / spread
    weights = np.linalg.solve(x.T @ x + RIDGE * len(x) * np.eye(x.shape[1]), x.T @ (answers - answers.mean()))
    return np.append(weights / spread, answers.mean() - centre @ (weights / spread)).astype(np.float32)


def _ellipsoid(signatures: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Probabilistic PCA: the main directions keep their variance, and the rest share theirs."""
    centre, spread = signatures.mean(0), _spread(signatures)
    _, singular, directions = np.linalg.svd((signatures - centre) / spread, full_matrices=False)
    kept = min(DIRECTIONS, len(signatures) // 3)
    discounts = 1 - (singular[kept] / np.maximum(singular[:kept], 1e-9)) ** 2
    parts = (centre, spread, directions[:kept].T, discounts)
    return tuple(part.astype(np.float32) for part in parts)  # type: ignore[return-value]


def _spread(signatures: Floats) -> Floats:
    """Floored, so that a channel that hardly varies does not turn rounding into a signal."""
    deviation = signatures.std(0)
    return np.asarray(np.maximum(deviation, 0.5 * np.median(deviation)) + 1e-6)
