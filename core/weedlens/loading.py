"""Loading a detector. This holds the library's only mutable state: the cache of loaded models."""

import threading
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weedlens.detection import detector
from weedlens.detection.engines.choice import EngineName, make_engine
from weedlens.detection.engines.engine import Engine
from weedlens.models.model_file import Model, read_model
from weedlens.models.shipped import DEFAULT_MODEL, model_path
from weedlens.photos.reader import PhotoSource

KEPT_MODELS = 6
KEPT_ENGINES = 12
_loading = threading.Lock()


class Detector(detector.Detector):
    """Finds plants, and shows what it looked at."""

    def explain(self, photo: PhotoSource, plant: int | None = None, **options: Any) -> NDArray[np.float32]:
        """A heatmap in 0..1 that spans the upright photo exactly."""
        from weedlens.heatmaps.explaining import explain

        return explain(self, photo, plant, **options)


def load(
    model: str | PathLike[str] = DEFAULT_MODEL, crop: str | None = None, engine: EngineName = "auto"
) -> Detector:
    """A detector from a shipped name or a path, on CUDA, else Apple's GPU, else the CPU."""
    path = model_path(model).resolve()
    with _loading:
        changed_ns = path.stat().st_mtime_ns
        loaded = _model(path, changed_ns)
        return Detector(loaded, crop, _engine(loaded, loaded.description.crop(crop).name, engine))


@lru_cache(KEPT_MODELS)
def _model(path: Path, changed_ns: int) -> Model:
    return read_model(path)


@lru_cache(KEPT_ENGINES)
def _engine(model: Model, crop: str, name: EngineName) -> Engine:
    return make_engine(model, crop, name)
