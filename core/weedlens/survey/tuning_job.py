"""The process that `Tuning.start` starts: split, cut, train, compare, save."""

import _thread
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from weedlens.datasets.dataset import Example
from weedlens.datasets.splitting import split_dataset
from weedlens.detection.detector import Detector
from weedlens.detection.engines.choice import make_engine
from weedlens.errors import WeedlensError
from weedlens.evaluation.outcomes import SCORING_CONFIDENCE, Outcome
from weedlens.evaluation.scoring import Scores, score_predictions, twin_groups
from weedlens.models.description import Crop, PlantClass
from weedlens.models.model_file import Model, read_model, write_model
from weedlens.survey.labels import labelled, unpack_dataset
from weedlens.survey.pieces import canvas_sizes, cut
from weedlens.survey.records import VisitSettings
from weedlens.survey.tuning import Order, Tuning
from weedlens.survey.visit import Visit

VAL_SHARE, TEST_SHARE = 0.15, 0.25
LEARNING_RATE = 0.001  # A third of that from scratch, since a few photos should adjust and not erase.


def fine_tune(order: Order, scratch: Path, tell: Callable[..., None]) -> None:
    tell(message="Preparing the checked photos.")
    visit, start = Visit(order.visit), read_model(order.start)
    reviews = labelled(visit.reviews())
    dataset = unpack_dataset(visit, reviews, scratch / "photos")
    classes, old_crop = reviews[0].settings.all_classes, _nearest_crop(start, reviews[0].settings)
    size, paths = old_crop.input_size, [example.path for example in dataset.splits["train"]]
    names = dict(zip(paths, (review.photo.name for review in reviews), strict=True))
    canvases = dict(zip(paths, canvas_sizes(reviews, size), strict=True))
    # Whole photos are split before they are cut, so that no photo has pieces on both sides.
    splits = split_dataset(dataset, val_share=VAL_SHARE, test_share=TEST_SHARE).splits
    if not all(any(len(e.class_ids) for e in splits.get(split, ())) for split in ("train", "val", "test")):
        raise WeedlensError("Too many of the checked photos are copies of each other; check some others.")
    pieces = {
        split: tuple(
            p for e in splits[split] for p in cut(e, canvases[e.path], size, e.path.parent / "pieces")
        )
        for split in ("train", "val")
    }
    tell(held_out=tuple(names[example.path] for example in splits["test"]))

    from weedlens.training.loop import Progress
    from weedlens.training.recipe import Recipe
    from weedlens.training.run import Plan
    from weedlens.training.training import train

    def report(progress: Progress) -> None:
        left = f"about {max(1, round(progress.seconds_left / 60))} min left"
        tell(fraction=progress.fraction, message=f"Training on {len(splits['train'])} photos: {left}.")
        if progress.fraction >= 1:
            tell(message="Choosing the new model's threshold.")

    plan = Plan(
        [replace(dataset, splits=pieces)],
        start.description.architecture,
        Recipe(minutes=order.minutes, learning_rate=LEARNING_RATE),
        start.description.options,
        {dataset.name: size},
        start,
    )
    trained = read_model(train(plan, scratch / "run", report))
    crop = trained.description.crops[0].model_copy(update={"classes": classes})  # With the visit's units.
    tell(message="Comparing the old model and the new.")
    old, new = (_score(*pair, splits["test"], classes) for pair in ((start, old_crop), (trained, crop)))
    crop = crop.model_copy(update={"scores": {**crop.scores, "test": new.model_dump(mode="json")}})
    trained = replace(trained, description=trained.description.model_copy(update={"crops": (crop,)}))
    signal.signal(signal.SIGINT, lambda *_: None)  # Too late to cancel.
    write_model(trained, order.out)
    tell(state="done", message=f"Saved as {order.out.stem}.", old=old, new=new)


def _nearest_crop(start: Model, settings: VisitSettings) -> Crop:
    """The crop that the visit used or names, else the one that looks at photos most closely."""
    wanted = [settings.model.crop if settings.model else "", settings.crop.casefold()]
    named = (crop for name in wanted for crop in start.description.crops if crop.name == name)
    return next(named, max(start.description.crops, key=lambda crop: crop.input_size))


def _score(model: Model, crop: Crop, examples: Sequence[Example], classes: Sequence[PlantClass]) -> Scores:
    """On whole photos, as a user would run it. The model's classes may differ from the visit's."""
    detector = Detector(model, crop.name, make_engine(model, crop.name))
    both = [*classes, *(plant for plant in crop.classes if all(plant.name != c.name for c in classes))]
    ids = np.array([[c.name for c in both].index(plant.name) for plant in crop.classes])
    outcomes = []
    for example in examples:
        plants = detector.detect(example.path, confidence=SCORING_CONFIDENCE)
        outcomes.append(
            Outcome.of(example, replace(plants, class_ids=ids[plants.class_ids], classes=tuple(both)))
        )
    return score_predictions(outcomes, both, detector.threshold, twin_groups(outcomes))


def main(visit_path: Path) -> None:
    tuning = Tuning(visit_path)
    if (first := tuning.status()) is None:
        return
    status = first

    def tell(**news: Any) -> None:
        nonlocal status
        status = status.model_copy(update=news)
        with suppress(OSError):  # The folder may be gone, or on Windows being read.
            tuning.write(status)

    def watch() -> None:
        while tuning.status_file.exists() and not tuning.cancel_file.exists():
            with suppress(OSError):
                os.utime(tuning.status_file)
            time.sleep(0.5)
        _thread.interrupt_main()

    if hasattr(os, "nice"):
        os.nice(5)  # Reviewing goes on meanwhile.
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A server's children may start with it ignored.
    try:
        threading.Thread(target=watch, daemon=True).start()
        with tempfile.TemporaryDirectory(dir=tuning.folder, ignore_cleanup_errors=True) as scratch:
            fine_tune(status.order, Path(scratch), tell)
    except KeyboardInterrupt:
        tell(state="cancelled", message="Cancelled. No model was saved.")
    except WeedlensError as error:
        tell(state="failed", message=str(error))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
