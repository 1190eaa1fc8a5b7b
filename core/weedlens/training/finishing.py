"""Deriving from data all that a model file needs besides its weights. It can be run again at will."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec

import numpy as np

from weedlens.datasets.dataset import Dataset, Example
from weedlens.detection.detector import Detector
from weedlens.detection.engines.choice import make_engine, range_prefix, runs_int8
from weedlens.detection.framing import Framing
from weedlens.evaluation.curves import Ranking
from weedlens.evaluation.outcomes import Outcome, run_detector
from weedlens.evaluation.scoring import score, score_predictions
from weedlens.evaluation.stress import stress
from weedlens.models.description import Crop
from weedlens.models.model_file import Model
from weedlens.parallel import in_parallel
from weedlens.photos.photo import Rgb
from weedlens.photos.pixels import brighten, fit
from weedlens.photos.reader import read_photo
from weedlens.training.calibration import activation_ranges
from weedlens.training.sensing import fit_senses
from weedlens.training.sizing import checked_input_size

SAMPLED_PHOTOS = 250
CALIBRATION_PHOTOS = 16
THRESHOLDS = np.arange(0.05, 0.81, 0.01).round(2)
INT8_TOLERANCE = 0.01


def finish(
    model: Model,
    datasets: Sequence[Dataset],
    say: Callable[[str], None] = lambda _: None,
    with_stress: bool = False,
    input_sizes: Mapping[str, int] | None = None,
) -> Model:
    """Fit INT8 ranges and senses on `train`, choose thresholds and precision on `val`, score `test`.

    Each dataset is named as one of the model's crops. Crops without a dataset keep what they have.
    """
    for name, size in (input_sizes or {}).items():
        model = _with(
            model, model.description.crop(name).model_copy(update={"input_size": checked_input_size(size)})
        )
    for dataset in datasets:
        say(f"Finishing {dataset.name}.")
        model = _finish_crop(model, dataset, with_stress)
    return model


def _finish_crop(model: Model, dataset: Dataset, with_stress: bool) -> Model:
    crop = model.description.crop(dataset.name).model_copy(update={"int8": False, "scores": {}})
    own = (f"senses/{crop.name}/", range_prefix(crop.name))
    model = _with(
        replace(model, derived={k: a for k, a in model.derived.items() if not k.startswith(own)}), crop
    )
    training, held_out = (_sample(dataset.splits[split], crop.input_size) for split in ("train", "val"))

    exact = Detector(
        model, crop.name, make_engine(model, crop.name, "fp32" if find_spec("openvino") else "auto")
    )
    outcomes = run_detector(exact, dataset, "val")
    crop = crop.model_copy(update={"threshold": best_threshold(outcomes, len(crop.classes))})
    tiles = [
        exact.prepare(brighten(Framing.close_up(rgb.shape[1::-1], crop.input_size).tiles(rgb)[0], alpha))
        for rgb, alpha in zip(
            training[:CALIBRATION_PHOTOS], [1, 1, 1, 1.4] * CALIBRATION_PHOTOS, strict=False
        )
    ]
    senses = fit_senses(exact, training, held_out)
    derived = {**model.derived, **activation_ranges(model, crop.name, tiles), **senses.arrays(crop.name)}
    model = replace(model, derived=derived)
    crop = crop.model_copy(update={"int8": _int8_holds(model, crop, dataset, outcomes)})
    model = _with(model, crop)

    detector = Detector(model, crop.name, make_engine(model, crop.name))
    stored = {"val": score(detector, dataset, "val").model_dump(mode="json")}
    if any(len(example.class_ids) for example in dataset.splits.get("test", ())):
        stored["test"] = score(detector, dataset, "test").model_dump(mode="json")
    if with_stress:
        stored["stress"] = stress(detector, dataset, [*stored][-1]).model_dump(mode="json")
    return _with(model, crop.model_copy(update={"scores": stored}))


def _int8_holds(model: Model, crop: Crop, dataset: Dataset, exact: Sequence[Outcome]) -> bool:
    """Tried on the CPU even where there is a GPU, since the model may go to a machine without one."""
    if not runs_int8():
        return False
    rounded = run_detector(Detector(model, crop.name, make_engine(model, crop.name, "int8")), dataset, "val")
    before, after = (score_predictions(one, crop.classes, crop.threshold).map50 for one in (exact, rounded))
    return after >= before - INT8_TOLERANCE


def best_threshold(outcomes: Sequence[Outcome], classes: int) -> float:
    """The peak of the classes' mean F1, smoothed because a small split makes it jagged."""
    rankings = [Ranking.of(outcomes, class_id) for class_id in range(classes)]
    f1 = np.array([sum(r.at(threshold)[2] for r in rankings if r.truths.any()) for threshold in THRESHOLDS])
    kernel = np.exp(-(((THRESHOLDS[:, None] - THRESHOLDS) / 0.08) ** 2))
    return float(THRESHOLDS[(kernel @ f1 / kernel.sum(1)).argmax()])


def _sample(examples: Sequence[Example], input_size: int) -> list[Rgb]:
    def read(index: int) -> Rgb:
        return fit(read_photo(examples[index].path, longest_px=input_size).rgb, input_size)

    return list(
        in_parallel(read, np.random.default_rng(0).permutation(len(examples))[:SAMPLED_PHOTOS].tolist())
    )


def _with(model: Model, crop: Crop) -> Model:
    crops = tuple(crop if other.name == crop.name else other for other in model.description.crops)
    return replace(model, description=model.description.model_copy(update={"crops": crops}))
