"""The loaded detectors, and getting them ready before anyone asks."""

import logging
import threading
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

import numpy as np

import weedlens
from weedlens.detection.detector import Detector
from weedlens.errors import WeedlensError
from weedlens.loading import KEPT_MODELS
from weedlens_app.settings import ListedModel


class Shelf:
    """`weedlens.load` waits while any model converts; a model that is on the shelf does not."""

    def __init__(self) -> None:
        self.preparing: list[str] = []
        self.device = ""
        self._detectors = lru_cache(KEPT_MODELS)(self._load)

    def detector(self, model: ListedModel, crop: str) -> Detector:
        if crop not in model.crops:
            raise WeedlensError(f"{model.title} does not know {crop}; it knows {', '.join(model.crops)}.")
        return self._detectors(model.path, tuple(model.crops), model.path.stat().st_mtime_ns)[crop]

    def warm_up(self, models: Sequence[ListedModel]) -> None:
        self.preparing = [model.title for model in models]
        # Not a daemon: Python aborts if it exits while a thread is inside torch or OpenVINO.
        threading.Thread(target=self._warm_up, args=(models,), daemon=False).start()

    def _warm_up(self, models: Sequence[ListedModel]) -> None:
        ready, serving = [], threading.main_thread().is_alive
        for model in takewhile(lambda _: serving(), models):
            try:
                detector = self.detector(model, model.crops[0])
                detector.detect(np.zeros((480, 640, 3), np.uint8), "close-up")
                ready.append(detector)
            except Exception:  # Whoever chooses this model is told; the others should still get ready.
                logging.getLogger(__name__).exception("%s did not load.", model.title)
            self.preparing = self.preparing[1:]
        if ready and serving():
            from weedlens.heatmaps.explaining import warm_up

            warm_up(ready[0])

    def _load(self, path: Path, crops: tuple[str, ...], changed_ns: int) -> dict[str, Detector]:
        detectors: dict[str, Detector] = {crop: weedlens.load(path, crop) for crop in crops}
        self.device = self.device or detectors[crops[0]].device
        return detectors
