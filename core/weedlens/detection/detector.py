"""From a photo to its plants."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from weedlens.detection.decoding import decode, logit_floor
from weedlens.detection.engines.engine import Engine, Seen
from weedlens.detection.framing import Framing, View
from weedlens.detection.plants import Plants
from weedlens.detection.senses import Senses
from weedlens.detection.stitching import stitch
from weedlens.errors import WeedlensError
from weedlens.models.model_file import Model
from weedlens.photos.photo import Photo, Rgb
from weedlens.photos.pixels import level_exposure
from weedlens.photos.reader import PhotoSource, read_photo

LEAST_FORCED_BREADTH = 2.0
MAX_CANVAS_PX = 12_000
TILES_AT_ONCE = 32
SCOUTING_PIXELS = 3 * 640**2


class Detector:
    """One model on one crop. It keeps nothing between calls, so threads and users can share it."""

    def __init__(self, model: Model, crop: str | None, engine: Engine) -> None:
        self.model, self.engine = model, engine
        self.crop = model.description.crop(crop)
        self.class_slice = model.description.class_slice(crop)
        self.senses = Senses.stored(model.derived, self.crop.name)

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def input_size(self) -> int:
        """The network's input for this crop, in pixels."""
        return self.crop.input_size

    @property
    def threshold(self) -> float:
        """The default confidence, chosen on the crop's validation photos."""
        return self.crop.threshold

    @property
    def device(self) -> str:
        return self.engine.device

    def detect(
        self,
        photo: PhotoSource,
        view: View | Framing = "auto",
        confidence: float | None = None,
        *,
        shared: bool = False,
    ) -> Plants:
        """Find the plants. Pass an earlier result's `framing` as `view` to look the same way again.

        `shared` is for callers that run several detections at once: see `in_parallel`.
        """
        confidence = self.threshold if confidence is None else confidence
        if not 0 <= confidence <= 1:
            raise WeedlensError(f"The confidence must be from 0 to 1, not {confidence}.")
        if not isinstance(view, Framing) and view not in get_args(View):
            raise WeedlensError(f"There is no view {view!r}; choose from {', '.join(get_args(View))}.")
        floor = logit_floor(confidence)
        if isinstance(view, Framing):
            framing, read = view, read_photo(photo, longest_px=max(view.canvas_wh))
            seen = self.see(framing.tiles(read.rgb), floor, shared)
        else:
            read = read_photo(photo, longest_px=self.input_size)
            framing, seen = self._look(read, view, floor, shared)
        found = stitch(
            [decode(tile.candidates, framing.tile_wh, confidence) for tile in seen], framing.tiles_xyxy
        )
        signatures = np.stack([tile.signature for tile in seen])
        return Plants(
            framing.to_photo(found.xyxy, read.size_wh),
            found.confidence,
            found.class_ids,
            self.crop.classes,
            read.size_wh,
            framing,
            unfamiliar=self.senses is not None and self.senses.unfamiliar(signatures),
        )

    def prepare(self, tile: Rgb) -> Rgb:
        """The pixels that the network gets for a tile."""
        return level_exposure(tile) if self.model.description.levels_exposure else tile

    def see(self, tiles: Sequence[Rgb], floor: float = np.inf, shared: bool = False) -> list[Seen]:
        """Run tiles of one size through the engine, a bounded number at a time."""
        seen = []
        for start in range(0, len(tiles), TILES_AT_ONCE):
            batch = [self.prepare(tile) for tile in tiles[start : start + TILES_AT_ONCE]]
            seen += self.engine.run(batch, self.class_slice, floor, shared)
        return seen

    def _look(self, photo: Photo, view: View, floor: float, shared: bool) -> tuple[Framing, list[Seen]]:
        """Look at the whole photo first; that answers a close-up, and tells a wide frame's scale."""
        framing = Framing.close_up(photo.size_wh, self.input_size)
        seen = self.see(framing.tiles(photo.rgb), floor, shared)
        # Enlarging a photo adds no detail, so its own resolution is the limit.
        finest = max(1, min(max(photo.size_wh), MAX_CANVAS_PX) / self.input_size)
        if view == "close-up":
            return framing, seen
        breadth = min(self.senses.breadth(seen[0].signature[None]), finest) if self.senses else 1.0
        wide_from = float(self.senses.wide_from) if self.senses else np.inf
        if breadth >= wide_from:
            photo = read_photo(photo, longest_px=round(self.input_size * min(1.3 * breadth, finest)))
            breadth = min(self._second_look(photo, breadth, shared), finest)
        if breadth < wide_from:
            if view == "auto":
                return framing, seen
            breadth = min(max(LEAST_FORCED_BREADTH, breadth if self.senses else finest), finest)
        framing = Framing.wide(photo.size_wh, self.input_size, breadth)
        photo = read_photo(photo, longest_px=max(framing.canvas_wh))
        return framing, self.see(framing.tiles(photo.rgb), floor, shared)

    def _second_look(self, photo: Photo, breadth: float, shared: bool) -> float:
        """Correct a first guess on a few pieces at that scale, where the read-out is most exact."""
        assert self.senses is not None
        height, width = photo.rgb.shape[:2]
        side = max(1, min(round(max(height, width) / breadth), height, width))
        square = Framing.close_up((side, side), self.input_size)
        steps = np.arange(np.clip(SCOUTING_PIXELS // self.input_size**2, 1, 12)) + 0.5
        shares = np.column_stack([steps / len(steps), steps * 0.618 % 1])  # evenly spread, off any grid
        corners = (shares * [height - side, width - side]).astype(int)
        pieces = [square.tiles(photo.rgb[y : y + side, x : x + side])[0] for y, x in corners]
        signatures = np.stack([tile.signature for tile in self.see(pieces, shared=shared)])
        return max(height, width) / side * self.senses.breadth(signatures)
