"""One visitor's open photo, with all that has been worked out for it."""

import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from weedlens.detection.detector import Detector
from weedlens.detection.framing import Framing, View
from weedlens.detection.plants import Plants
from weedlens.photos.occlusion import Occluder, occlude, place_occluders
from weedlens.photos.photo import Photo, Rgb
from weedlens.photos.pixels import brighten, resize
from weedlens.photos.reader import read_photo
from weedlens_app.lab.comparing import agreement
from weedlens_app.lab.questions import LOWEST_CONFIDENCE, MOST_MODELS, Edit

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Truth:
    """The plants that a label file, or the drawing of a scene, says are there."""

    crop: str
    name: str
    xyxy: NDArray[np.floating]
    labels: Sequence[str]


@dataclass(frozen=True, eq=False)
class Run:
    """All plants down to the lowest confidence, so that sensitivity needs no other run."""

    plants: Plants
    milliseconds: float


@dataclass(frozen=True, eq=False)
class Occluders:
    """`name` is new whenever they are."""

    name: str
    each: list[Occluder]


class Recent:
    """The last few values, each made once. Two threads may both make one; neither waits for the other."""

    def __init__(self, most: int) -> None:
        self._most, self._values, self._lock = most, OrderedDict[Hashable, Any](), threading.Lock()

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        value: Value | None = self._values.get(key)
        value = make() if value is None else value
        with self._lock:
            self._values[key] = value
            self._values.move_to_end(key)
            while len(self._values) > self._most:
                self._values.popitem(last=False)
        return value

    def values(self) -> list[Any]:
        with self._lock:
            return list(self._values.values())


class Bench:
    def __init__(self, photo: Photo, truth: Truth | None = None) -> None:
        self.id, self.photo, self.truth = secrets.token_hex(8), photo, truth
        self._untouched, self._stressed = Recent(4 * MOST_MODELS), Recent(2 * MOST_MODELS)
        self._canvases, self._occluders = Recent(MOST_MODELS), Recent(2)

    @property
    def size_bytes(self) -> int:
        return len(self.photo.jpeg or b"") + sum(
            rgb.nbytes for rgb in [self.photo.rgb, *self._canvases.values()]
        )

    @property
    def tiled(self) -> bool:
        """Whether the last look at this photo was in tiles, which takes many times as long."""
        return any(run.plants.view == "wide" for run in self._untouched.values()[-1:])

    def truth_for(self, crop: str) -> Truth | None:
        return self.truth if self.truth and self.truth.crop == crop else None

    def untouched(self, detector: Detector, view: View) -> Run:
        def first_look() -> Run:
            run = _run(detector, self.photo, view)
            if run.plants.view == "wide":
                return run
            # A first run may include compiling for this shape, which is not the model's latency.
            again = self.edited_run(detector, run.plants.framing, Edit(), [])
            return Run(run.plants, again.milliseconds)

        return self._untouched.get((detector, view), first_look)

    def stressed(self, detector: Detector, view: View, edit: Edit, occluders: Occluders) -> Run:
        """The edited photo is framed as the untouched one was, so only the edit differs."""
        untouched = self.untouched(detector, view)
        if edit.untouched:
            return untouched
        return self._stressed.get(
            (detector, view, edit, occluders.name),
            lambda: self.edited_run(detector, untouched.plants.framing, edit, occluders.each),
        )

    def edited_run(self, detector: Detector, framing: Framing, edit: Edit, occluders: list[Occluder]) -> Run:
        return _run(detector, self.edited(framing, edit, occluders), framing)

    def edited(self, framing: Framing, edit: Edit, occluders: list[Occluder]) -> Photo:
        """The photo at the network's own size, which is all that a slider has to touch."""

        def reduce() -> Rgb:
            return resize(read_photo(self.photo, longest_px=max(framing.canvas_wh)).rgb, framing.canvas_wh)

        scale_xy: Any = np.divide(framing.canvas_wh, self.photo.size_wh)
        hidden = occlude(self._canvases.get(framing.canvas_wh, reduce), occluders, edit.occlusion, scale_xy)
        return Photo(brighten(hidden, edit.brightness), self.photo.size_wh)

    def occluders(self, detectors: Sequence[Detector], view: View, edit: Edit) -> Occluders:
        """The same for all models: on the picked plants, else the labelled, else all that are found."""
        truth = self.truth_for(detectors[0].crop.name)

        def place() -> list[Occluder]:
            if edit.picked is not None:
                # Seeded by place, so that taking one away leaves the others as they are.
                seeds = [edit.seed + abs(round(sum(box))) for box in edit.picked]
                pairs = zip(edit.picked, seeds, strict=True)
                return [place_occluders(np.array(box), seed, edit.kind)[0] for box, seed in pairs]
            if truth:
                return place_occluders(truth.xyxy, edit.seed, edit.kind)
            sure = {
                str(n): self.untouched(d, view).plants.above(d.threshold) for n, d in enumerate(detectors)
            }
            return place_occluders(np.array([mark.xyxy for mark in agreement(sure)]), edit.seed, edit.kind)

        key = (edit.kind, edit.seed, edit.picked, truth or (view, *detectors))
        return self._occluders.get(key, lambda: Occluders(secrets.token_hex(4), place()))


def _run(detector: Detector, photo: Photo, view: View | Framing) -> Run:
    start = time.perf_counter()
    plants = detector.detect(photo, view, min(LOWEST_CONFIDENCE, detector.threshold))
    return Run(plants, 1000 * (time.perf_counter() - start))
