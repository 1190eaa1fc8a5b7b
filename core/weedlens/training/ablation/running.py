"""Training and scoring a table's runs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import nn

from weedlens.detection.detector import Detector
from weedlens.detection.engines.torch_engine import TorchEngine
from weedlens.errors import WeedlensError
from weedlens.evaluation.curves import Ranking
from weedlens.evaluation.outcomes import Outcome, run_detector
from weedlens.evaluation.scoring import score_predictions, twin_groups
from weedlens.evaluation.size import network_size
from weedlens.models.description import Crop, Description, PlantClass
from weedlens.models.layer_table import ULTRALYTICS
from weedlens.models.model_file import SUFFIX, write_model
from weedlens.training.ablation import peers
from weedlens.training.ablation.study import Result, Run, Study
from weedlens.training.ablation.tables import Table
from weedlens.training.finishing import best_threshold
from weedlens.training.hardware import Hardware, set_up_hardware
from weedlens.training.loop import Progress
from weedlens.training.recipe import Recipe
from weedlens.training.run import Plan, fit

Report = Callable[[Progress], None]


class Trained(NamedTuple):
    fused: nn.Module
    outcomes: Callable[[str], list[Outcome]]  # of a split
    images_seen: int
    minutes: float


def run_table(
    table: Table,
    study: Study,
    share: tuple[int, int] = (1, 1),
    report: Callable[[Run, Progress], None] = lambda *_: None,
    say: Callable[[str], None] = lambda _: None,
    device: str | None = None,
) -> None:
    """Do the runs that have no result yet. `share` (2, 3) is the second of three machines' part.

    Under `torchrun` each process takes a part of that part, and trains alone.
    """
    part, parts = share
    if not 1 <= part <= parts:
        raise WeedlensError(f"There is no share {part}/{parts}; the first of three is 1/3.")
    runs = list(study.runs(table))
    done = [study.result(run) for run in runs]
    hardware = set_up_hardware(device)
    for run, result in list(zip(runs, done, strict=True))[part - 1 :: parts][
        hardware.rank :: hardware.world_size
    ]:
        if result is None:
            result = _run(study, run, partial(report, run), replace(hardware, rank=0, world_size=1))
            study.end(run, result)
            say(
                f"{run.title}, seed {run.seed}: {result.scores.map50:.3f} mAP50 after {result.minutes:g} min."
            )


def _run(study: Study, run: Run, report: Report, hardware: Hardware) -> Result:
    dataset = study.dataset
    classes = tuple(PlantClass(name=n, role=r) for n, r in zip(dataset.classes, dataset.roles, strict=True))
    recipe = study.recipe.model_copy(update={"seed": run.seed, "box_loss": run.variant.box_loss})
    if run.variant.architecture in peers.END_TO_END:
        crop = Crop(name=dataset.name, classes=classes, input_size=study.input_size)
        trained = _train_end_to_end(study, run, crop, recipe, report, hardware)
    else:
        trained = _train(study, run, recipe, report, hardware)
    held_out = trained.outcomes("val")
    outcomes = held_out if study.split == "val" else trained.outcomes(study.split)
    groups = twin_groups(outcomes)
    return Result(
        scores=score_predictions(outcomes, classes, best_threshold(held_out, len(classes)), groups),
        left_out=_left_out(outcomes, len(classes), groups),
        size=network_size(trained.fused),
        images_seen=trained.images_seen,
        minutes=trained.minutes,
        hardware=str(hardware),
    )


def _train(study: Study, run: Run, recipe: Recipe, report: Report, hardware: Hardware) -> Trained:
    architecture, options = run.variant.architecture, run.variant.options
    if architecture in peers.PEERS:
        architecture, options = ULTRALYTICS, peers.peer_options(architecture)
    plan = Plan([study.dataset], architecture, recipe, options, {study.dataset.name: study.input_size})
    model = fit(plan, study.begin(run), report, hardware=hardware)
    write_model(model, study.folder(run) / f"{run.variant.name}{SUFFIX}")
    network, stage = model.network(), model.description.training[-1]
    detector = Detector(model, None, TorchEngine(network, str(hardware.device)))
    return Trained(
        network.fused(),
        partial(run_detector, detector, study.dataset),
        stage["images_seen"],
        stage["minutes"],
    )


def _train_end_to_end(
    study: Study, run: Run, crop: Crop, recipe: Recipe, report: Report, hardware: Hardware
) -> Trained:
    name, splits = run.variant.architecture, study.dataset.splits
    description = Description(architecture=name, crops=(crop,))
    detector, loop = peers.fit_end_to_end(
        name, splits["train"], description, recipe, study.begin(run), report, hardware
    )
    return Trained(
        detector,
        lambda split: [peers.end_to_end_outcome(detector, crop.input_size, e) for e in splits[split]],
        loop.step * loop.images_per_step,
        round(loop.seconds / 60, 1),
    )


def _left_out(outcomes: list[Outcome], classes: int, groups: NDArray[np.int64]) -> tuple[float, ...]:
    """mAP50 without each group of twin photos. A class that only that group holds keeps its AP."""
    rankings = [r for class_id in range(classes) if (r := Ranking.of(outcomes, class_id)).truths.any()]
    without = np.array(
        [[r.average_precision(0, 1.0 * (groups != g)) for r in rankings] for g in np.unique(groups)]
    )
    return tuple(np.where(np.isnan(without), [r.average_precision() for r in rankings], without).mean(1))
