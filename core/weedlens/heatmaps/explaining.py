"""Heatmaps of what a detector looked at."""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from weedlens.detection.decoding import grid
from weedlens.detection.detector import Detector
from weedlens.detection.framing import Framing, View
from weedlens.detection.plants import Plants
from weedlens.errors import WeedlensError
from weedlens.heatmaps.choices import DEFAULT_LAYER, DEFAULT_METHOD, METHODS, Method
from weedlens.heatmaps.colouring import Heat, stretch
from weedlens.heatmaps.methods import strongest_pattern, weigh
from weedlens.heatmaps.mosaic import Mosaic
from weedlens.heatmaps.targets import by_tile, chosen_plants, find_target
from weedlens.heatmaps.tracing import Trace, traceable
from weedlens.photos.reader import PhotoSource, read_photo, read_photo_header

_last = threading.local()

TileMaps = Iterator[tuple[int, dict[int, NDArray[np.float32]]]]  # a tile, and its map at each layer


class Explanation:
    """One photo's heatmaps for one user, who pays for the forward pass only once.

    `plants` is what `detector` found in `photo`. Maps are in 0..1 and span the photo exactly, but
    have their own size. A map is all zeros if nothing at its layer raises the score.
    """

    def __init__(self, detector: Detector, photo: PhotoSource, plants: Plants, precise: bool = False) -> None:
        self.detector, self.plants = detector, plants
        self._network = traceable(detector.model, precise)
        rgb = read_photo(photo, longest_px=max(plants.framing.canvas_wh)).rgb
        # Tiles may be views of the caller's array, which could change before they are run.
        self._tiles = [t.copy() if np.may_share_memory(t, rgb) else t for t in plants.framing.tiles(rgb)]
        self._traces: dict[int, Trace] = {}
        self._lock = threading.Lock()

    @property
    def layers(self) -> list[str]:
        """The names of this model's layers, shallow to deep."""
        return list(self._network.landmarks)

    def heatmap(
        self,
        plant: int | None = None,
        label: str | None = None,
        method: str = DEFAULT_METHOD,
        layer: str = DEFAULT_LAYER,
    ) -> Heat:
        """What raised the score of one plant (its index), of one class, or of all plants."""
        if layer not in self.layers:
            raise WeedlensError(f"This model has no layer {layer!r}; choose from {', '.join(self.layers)}.")
        return self._maps(chosen_plants(self.plants, plant, label), _method(method), [layer])[layer]

    def depth_strip(
        self, plant: int | None = None, label: str | None = None, method: str = DEFAULT_METHOD
    ) -> dict[str, Heat]:
        """The heatmap at every layer, shallow to deep, from one backward pass."""
        return self._maps(chosen_plants(self.plants, plant, label), _method(method), self.layers)

    def attention_maps(self) -> dict[str, Heat]:
        """The model's own EMA and GCAA gates by name, which have no target. Empty if it has none."""
        mosaics: dict[str, Mosaic] = {}
        for tile in range(len(self._tiles)):
            for name, gate in self._trace(tile).attention().items():
                if name not in mosaics:
                    mosaics[name] = Mosaic(self.plants.framing)
                mosaics[name].add(tile, [gate])
            if not mosaics:
                break
        return {name: mosaic.heat() for name, mosaic in mosaics.items()}

    def _maps(self, chosen: Plants, method: Method, names: Sequence[str]) -> dict[str, Heat]:
        layers = {name: self._network.landmarks[name] for name in names}
        every = sorted({layer for group in layers.values() for layer in group})
        mosaics = {name: Mosaic(chosen.framing) for name in names}
        tile_maps = self._weighed(chosen, method, every) if method.sees_target else self._blind(method, every)
        for tile, maps in tile_maps:
            for name, mosaic in mosaics.items():
                mosaic.add(tile, [maps[layer] for layer in layers[name] if layer in maps])
        return {name: mosaic.heat() for name, mosaic in mosaics.items()}

    def _weighed(self, chosen: Plants, method: Method, layers: list[int]) -> TileMaps:
        centres_xy = grid(chosen.framing.tile_wh)[:, :2]
        for tile, (plants, xyxy) in by_tile(chosen).items():
            trace = self._trace(tile)
            target = find_target(plants, xyxy, centres_xy, trace.scores, trace.boxes)
            shares = {
                layer: weigh(method, trace.activations(layer), gradients)
                for layer, gradients in trace.gradients(target, layers).items()
            }
            del trace  # before the next tile's is made
            # A coarse cell spreads its share over more ground.
            yield tile, {layer: share * share.size for layer, share in shares.items()}

    def _blind(self, method: Method, layers: list[int]) -> TileMaps:
        for tile in range(len(self._tiles)):
            trace = self._trace(tile)
            yield tile, {layer: strongest_pattern(method, trace.activations(layer)) for layer in layers}

    def _trace(self, tile: int) -> Trace:
        """Only the last tile's pass is kept, since one holds tens of megabytes."""
        with self._lock:
            if tile not in self._traces:
                self._traces.clear()
                rgb = self.detector.prepare(self._tiles[tile])
                self._traces[tile] = Trace(self._network, rgb, self.detector.class_slice)
            return self._traces[tile]


def explain(
    detector: Detector,
    photo: PhotoSource,
    plant: int | None = None,
    label: str | None = None,
    method: str = DEFAULT_METHOD,
    layer: str = DEFAULT_LAYER,
    view: View | Framing = "auto",
    confidence: float | None = None,
) -> Heat:
    """A heatmap of the upright photo's full height and width. `plant` counts as `detect` does.

    Each thread remembers its last photo by content, so another plant in it is quick.
    """
    _method(method)
    key = (detector, _digest(photo), view, confidence)
    if getattr(_last, "key", None) != key:
        read = read_photo(photo, longest_px=detector.input_size)
        _last.explanation = Explanation(detector, read, detector.detect(read, view, confidence))
        _last.key = key
    explanation: Explanation = _last.explanation
    heat = stretch(explanation.heatmap(plant, label, method, layer), explanation.plants.size_wh)
    return np.minimum(heat, 1, out=heat)  # Interpolation can round to just above 1.


def warm_up(detector: Detector) -> None:
    """Do the slow imports and build the network now, so that the first heatmap need not."""
    traceable(detector.model)


def _method(name: str) -> Method:
    if name not in METHODS:
        raise WeedlensError(f"There is no method {name!r}; choose from {', '.join(METHODS)}.")
    return METHODS[name]


def _digest(photo: PhotoSource) -> object:
    if isinstance(photo, str | PathLike):
        read_photo_header(Path(photo))  # Refuses what is no photo before all of it is read.
        with Path(photo).open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    if isinstance(photo, bytes):
        return hashlib.sha256(photo).digest()
    read = read_photo(photo, longest_px=1)
    return read.size_wh, read.rgb.shape, hashlib.sha256(np.ascontiguousarray(read.rgb).data).digest()
