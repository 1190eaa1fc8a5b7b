"""Running a visit's model over the photos that it has not seen."""

from weedlens.detection.detector import Detector
from weedlens.detection.framing import View
from weedlens.detection.plants import Plants
from weedlens.errors import WeedlensError
from weedlens.evaluation.matching import match
from weedlens.models.description import Crop
from weedlens.models.model_file import Model
from weedlens.parallel import in_parallel
from weedlens.photos.reader import read_photo
from weedlens.survey.cover import WORKING_PX
from weedlens.survey.records import LOWEST_CONFIDENCE, ModelChoice, Result
from weedlens.survey.visit import Visit


def choice_of(model: Model, crop: Crop, title: str, view: View = "auto") -> ModelChoice:
    return ModelChoice(
        title=title,
        fingerprint=model.fingerprint,
        crop=crop.name,
        classes=crop.classes,
        threshold=max(crop.threshold, LOWEST_CONFIDENCE),
        view=view,
    )


def scan(visit: Visit, detector: Detector, second: Detector | None = None) -> None:
    """Save a result for every photo, new arrivals too. It stops early if the visit's model is changed.

    `second` is another model of the same crop, whose disagreement marks a photo as doubtful.
    """
    model = visit.settings().model
    if model is None or model.key != choice_of(detector.model, detector.crop, model.title, model.view).key:
        return
    faults: dict[int, WeedlensError] = {}

    def look(photo_id: int) -> bool:
        review = visit.review(photo_id)
        if review.settings.model is None or review.settings.model.key != model.key:
            return False
        try:
            photo = read_photo(visit.original(review), longest_px=WORKING_PX, name=review.photo.name)
            plants = detector.detect(photo, model.view, LOWEST_CONFIDENCE, shared=True)
        except WeedlensError as error:
            faults[photo_id] = error
            return True
        disagreement = None
        if second:
            others = second.detect(photo, plants.framing, shared=True)
            disagreement = _disagreement(plants.above(detector.threshold), others)
        result = Result(
            xyxy=plants.xyxy.astype(float).round(1).tolist(),
            confidence=plants.confidence.tolist(),
            labels=tuple(plants.labels),
            view=plants.view,
            canvas_px=max(plants.framing.canvas_wh),
            unfamiliar=plants.unfamiliar,
            disagreement=disagreement,
        )
        visit.save_result(photo_id, model.key, result)
        return True

    while waiting := [photo_id for photo_id in visit.unseen_by(model.key) if photo_id not in faults]:
        if not all(in_parallel(look, waiting)):
            return
    for fault in faults.values():
        raise fault


def _disagreement(first: Plants, second: Plants) -> float:
    """The share of boxes that the other model lacks. Two are added, so that one odd box is no alarm."""
    agreed = (match(first.xyxy, first.class_ids, second.xyxy, second.class_ids, min_iou=0.3) >= 0).sum()
    boxes = len(first) + len(second)
    return float((boxes - 2 * agreed) / (boxes + 2))
