"""Everything that the viewer can ask of the lab. Methods may run in many threads at once."""

import io
import secrets

import numpy as np

from weedlens.datasets.labels import read_label_file
from weedlens.detection.detector import Detector
from weedlens.errors import WeedlensError
from weedlens.heatmaps import choices, colouring
from weedlens.models.model_file import SUFFIX
from weedlens.photos.reader import PhotoSource, read_photo
from weedlens.photos.samples import cached_samples, download_samples
from weedlens.survey.cover import WORKING_PX
from weedlens_app.lab.bench import Bench, Truth
from weedlens_app.lab.curves import curves
from weedlens_app.lab.examples import Example, cards, list_examples, scene_of
from weedlens_app.lab.heat import Heat
from weedlens_app.lab.looking import look
from weedlens_app.lab.pictures import data_url
from weedlens_app.lab.questions import MOST_MODELS, HeatQuestion, Json, Question
from weedlens_app.lab.scores import score_sheet
from weedlens_app.lab.shelf import Shelf
from weedlens_app.lab.visitors import Visitor, Visitors
from weedlens_app.settings import ListedModel, Settings, available_models, crops_of, list_model, unused_title
from weedlens_app.sweeping import sweep_in_background

PREVIEW_PX, DETAIL_PX = 1600, 4096
MOST_OWN_MODELS = 4


class Lab:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.visitors, self.shelf = settings, Visitors(settings.limits), Shelf()
        self._heat = Heat()
        self._examples: dict[str, Example] = {}

    def start(self) -> None:
        """Get the first models ready in the background, and let idle visitors expire."""
        self.shelf.warm_up(available_models(self.settings)[:MOST_MODELS])
        sweep_in_background(self.visitors.sweep)

    def status(self, _: Visitor) -> Json:
        return {"preparing": self.shelf.preparing, "device": self.shelf.device}

    def catalogue(self, visitor: Visitor) -> Json:
        models, limits = self._models(visitor), self.settings.limits
        return {
            "crops": crops_of(models),
            "models": [{"title": model.title, "crops": model.crops} for model in models],
            "mostModels": MOST_MODELS,
            "takesModels": not self.settings.public,
            "uploadMb": limits.upload_mb,
            "limits": (
                f"JPEG, HEIC, PNG, WebP or TIFF, up to {limits.upload_mb} MB and {limits.megapixels} "
                f"megapixels. The server forgets it after {limits.keep_minutes} idle minutes."
            ),
            "heat": {
                "methods": {name: {"title": m.title, "note": m.note} for name, m in choices.METHODS.items()},
                "method": choices.DEFAULT_METHOD,
                "layers": choices.LAYER_NOTES,
                "layer": choices.DEFAULT_LAYER,
                "opacity": colouring.DEFAULT_OPACITY,
                "stops": colouring.legend_stops(),
                "ends": colouring.LEGEND_ENDS,
            },
        }

    def examples(self, visitor: Visitor, download: bool = False) -> Json:
        if download and not self.settings.examples_dir:
            download_samples()
        self._examples = list_examples(self.settings.examples_dir, crops_of(self._models(visitor)))
        downloadable = not (self.settings.examples_dir or cached_samples())
        return {"examples": cards(self._examples), "downloadable": downloadable}

    def open_photo(self, visitor: Visitor, name: str, data: bytes) -> Json:
        self.settings.limits.check_pixels(io.BytesIO(data), name)
        return _open(visitor, data, name)

    def open_example(self, visitor: Visitor, name: str) -> Json:
        if name not in self._examples:
            self.examples(visitor)
        if not (example := self._examples.get(name)):
            raise WeedlensError("That example is no longer on offer; load the page again.")
        if example.path:
            return {**_open(visitor, example.path, example.name), "crop": example.crop}
        scene = scene_of(example)
        truth = Truth(str(example.crop), "the plants as drawn", scene.xyxy_px, scene.labels)
        return {**_open(visitor, scene.rgb, "A drawn scene, not a photo", truth), "crop": example.crop}

    def detail(self, visitor: Visitor, question: Question) -> Json:
        """A sharper picture, for a viewer that has zoomed in."""
        photo = visitor.bench_of(question.photo).photo
        rgb = read_photo(photo, longest_px=min(DETAIL_PX, max(photo.size_wh))).rgb
        return {"picture": data_url(rgb, DETAIL_PX)}

    def add_labels(self, visitor: Visitor, question: Question, name: str, data: bytes) -> Json:
        bench, detectors = self._bench_and_detectors(visitor, question)
        classes = [plant.name for plant in next(iter(detectors.values())).crop.classes]
        size_wh = bench.photo.size_wh
        xyxy_unit, class_ids = read_label_file(data, name, classes, size_wh)
        labels = [classes[class_id] for class_id in class_ids]
        bench.truth = Truth(question.crop, name, xyxy_unit * np.tile(size_wh, 2), labels)
        return {}

    def add_model(self, visitor: Visitor, name: str, data: bytes) -> Json:
        """Only this visitor sees it. It is read as tensors and JSON, and never as a pickle."""
        if self.settings.public:
            raise WeedlensError("This public server takes no model files; run weedlens on your own machine.")
        if len(visitor.models) >= MOST_OWN_MODELS:
            raise WeedlensError(
                f"You have added {MOST_OWN_MODELS} models; load the page again to start afresh."
            )
        path = visitor.folder / f"{secrets.token_hex(8)}{SUFFIX}"
        path.write_bytes(data)
        try:
            model = list_model(path, unused_title(name.removesuffix(SUFFIX), self._models(visitor)))
            self.shelf.detector(model, model.crops[0])
        except WeedlensError as error:
            path.unlink()
            raise WeedlensError(str(error).replace(path.name, name).replace(path.stem, name)) from None
        visitor.models.append(model)
        return {"added": model.title, "catalogue": self.catalogue(visitor)}

    def look(self, visitor: Visitor, question: Question) -> Json:
        return look(*self._bench_and_detectors(visitor, question), question)

    def heat(self, visitor: Visitor, question: HeatQuestion) -> Json:
        return self._heat.answer(*self._bench_and_detectors(visitor, question), question)

    def curves(self, visitor: Visitor, question: Question) -> Json:
        return curves(*self._bench_and_detectors(visitor, question), question)

    def scores(self, visitor: Visitor) -> Json:
        models = self._models(visitor)
        return {"crops": [{"crop": crop, **score_sheet(models, crop)} for crop in crops_of(models)]}

    def _models(self, visitor: Visitor) -> list[ListedModel]:
        return [*available_models(self.settings), *visitor.models]

    def _bench_and_detectors(self, visitor: Visitor, question: Question) -> tuple[Bench, dict[str, Detector]]:
        bench = visitor.bench_of(question.photo)
        models = {model.title: model for model in self._models(visitor)}
        if missing := [title for title in question.models if title not in models]:
            raise WeedlensError(f"There is no model {missing[0]!r} any more; load the page again.")
        return bench, {title: self.shelf.detector(models[title], question.crop) for title in question.models}


def _open(visitor: Visitor, source: PhotoSource, name: str, truth: Truth | None = None) -> Json:
    # Decoded at the size that `weedlens detect` uses, so that both give the same counts.
    photo = read_photo(source, longest_px=WORKING_PX, name=name)
    preview = data_url(read_photo(photo, longest_px=PREVIEW_PX).rgb, PREVIEW_PX)
    bench = visitor.bench = Bench(photo, truth)
    sharper = max(photo.size_wh) > PREVIEW_PX
    return {"id": bench.id, "name": name, "size": photo.size_wh, "preview": preview, "sharper": sharper}
