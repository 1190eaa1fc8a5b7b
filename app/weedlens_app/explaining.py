"""The pictures that `weedlens explain` saves for one photo."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from weedlens.detection.detector import Detector
from weedlens.detection.framing import View
from weedlens.detection.plants import Plants
from weedlens.errors import WeedlensError
from weedlens.heatmaps.choices import METHODS, NO_HEAT
from weedlens.heatmaps.explaining import Explanation
from weedlens.heatmaps.targets import chosen_plants
from weedlens.photos.occlusion import occlude, place_occluders
from weedlens.photos.photo import Photo, Rgb
from weedlens.photos.pixels import brighten, fit
from weedlens.photos.reader import read_photo
from weedlens_app.heat_pictures import heat_picture

PICTURE_PX = (960, 2000)
STRIP_PANEL_PX = 480


@dataclass(frozen=True)
class Request:
    """The options of `weedlens explain`."""

    plant: int | None
    label: str | None
    method: str
    layer: str
    strip: bool
    attention: bool
    opacity: float
    brightness: float
    occlusion: float
    view: View
    confidence: float | None


def look(detector: Detector, photo: Photo, request: Request) -> tuple[Photo, Plants]:
    """The photo under the stress asked for, and its plants. Stress keeps the untouched photo's tiles."""
    plants = detector.detect(photo, request.view, request.confidence)
    photo = read_photo(photo, longest_px=max(*plants.framing.canvas_wh, PICTURE_PX[0]))
    if request.brightness == 1 and not request.occlusion:
        return photo, plants
    scale = photo.rgb.shape[1] / photo.size_wh[0]
    hidden = occlude(photo.rgb, place_occluders(plants.xyxy, seed=0), request.occlusion, scale)
    stressed = Photo(brighten(hidden, request.brightness), photo.size_wh, photo.name)
    return stressed, detector.detect(stressed, plants.framing, request.confidence)


def pictures(detector: Detector, photo: Photo, plants: Plants, request: Request) -> Iterator[tuple[str, Rgb]]:
    """Each picture, after the words that tell its file from the others."""
    explanation = Explanation(detector, photo, plants)
    rgb = fit(photo.rgb, int(np.clip(max(plants.framing.canvas_wh), *PICTURE_PX)))
    stress = [f"brightness {request.brightness:g}"] * (request.brightness != 1)
    stress += [f"occlusion {request.occlusion:g}"] * bool(request.occlusion)
    source = ", ".join([detector.name, *stress])
    if request.attention:
        for name, heat in explanation.attention_maps().items():
            caption = [source, f"Attention: {name}"]
            yield _slug(source, name), heat_picture(rgb, heat, request.opacity, plants, caption)

    chosen, method = chosen_plants(plants, request.plant, request.label), METHODS[request.method]
    target = f"all {request.label or 'plants'}" if request.plant is None else f"plant {request.plant}"
    about = target if request.plant is None else f"{target} ({chosen.labels[0]}, {chosen.confidence[0]:.0%})"
    title = method.title if method.sees_target else f"{method.title} (blind to the target)"
    if request.strip:
        small = fit(rgb, STRIP_PANEL_PX)
        panels = []
        for layer, heat in explanation.depth_strip(request.plant, request.label, request.method).items():
            caption = [f"{source}: {about}", f"{title}, {layer}{'' if heat.any() else ': no effect'}"]
            panels.append(heat_picture(small, heat, request.opacity, chosen, caption))
        yield _slug(source, target, request.method, "strip"), np.hstack(panels)
    heat = explanation.heatmap(request.plant, request.label, request.method, request.layer)
    if not heat.any():
        raise WeedlensError(NO_HEAT)
    caption = [f"{source}: {about}", f"{title}, {request.layer}"]
    picture = heat_picture(rgb, heat, request.opacity, chosen, caption)
    yield _slug(source, target, request.method, request.layer), picture


def _slug(*parts: str) -> str:
    """A class name can hold anything, a slash included."""
    return "_".join(re.sub(r"[^\w+.]+", "-", part) for part in parts)
