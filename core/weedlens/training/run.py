"""A training run, from datasets to a model, in a folder of its own."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from weedlens.datasets.dataset import Dataset
from weedlens.datasets.writing import check_outside
from weedlens.errors import WeedlensError
from weedlens.models.description import Crop, Description, PlantClass
from weedlens.models.model_file import Arrays, Model, weights_of
from weedlens.models.registry import build_network
from weedlens.training.batches import Batches
from weedlens.training.hardware import Hardware, set_up_hardware
from weedlens.training.loop import Loop, Progress
from weedlens.training.photo_bank import PhotoBank
from weedlens.training.recipe import Recipe
from weedlens.training.sizing import checked_input_size, suitable_input_size
from weedlens.training.student import Student
from weedlens.training.teacher import TEACHER, lessons_for
from weedlens.training.transfer import start_from

CHECKPOINT = "checkpoint.pt"


@dataclass(frozen=True)
class Plan:
    """What to train. A crop's input size is that in `input_sizes`, else the recipe's, else that in
    `start`, else one that suits its plants.
    """

    datasets: Sequence[Dataset]
    architecture: str
    recipe: Recipe = field(default_factory=Recipe)
    options: Mapping[str, Any] = field(default_factory=dict)
    input_sizes: Mapping[str, int] = field(default_factory=dict)
    start: Model | None = None
    units: Mapping[str, str] = field(default_factory=dict)  # by class: what a box stands for, if not plants


def fit(
    plan: Plan,
    out: Path,
    report: Callable[[Progress], None] = lambda _: None,
    say: Callable[[str], None] = lambda _: None,
    hardware: Hardware | None = None,
) -> Model:
    """Train, or resume from the checkpoint in `out`. The model is not finished: see `finish`."""
    hardware, recipe, description = hardware or set_up_hardware(), plan.recipe, _describe(plan)
    torch.manual_seed(recipe.seed)
    network = build_network(plan.architecture, description.class_count, **plan.options)
    _claim_folder(out, plan, description, hardware)
    say(f"Input size: {', '.join(f'{crop.name} {crop.input_size} px' for crop in description.crops)}.")
    taken = start_from(network, description, plan.start) if plan.start else None
    if plan.start:
        say(f"Took {taken} from {plan.start.name}.")
    if recipe.keep_start and not (taken and taken.parameters == taken.of_parameters):
        raise WeedlensError("keep_start needs --from a model of the same network; take it out of the recipe.")
    first = weights_of(network)
    student = Student(network, description, recipe, hardware)
    with tempfile.TemporaryDirectory(prefix="weedlens-", ignore_cleanup_errors=True) as scratch:
        banks = [
            PhotoBank(dataset.splits["train"], crop.input_size, Path(scratch) / f"{index}.npy")
            for index, (dataset, crop) in enumerate(zip(plan.datasets, description.crops, strict=True))
        ]
        for bank in banks if recipe.teacher else ():
            bank.lessons = lessons_for(bank, hardware, say)
        batches = Batches(banks, description, recipe, hardware.rank)
        loop = Loop(student, batches, recipe, sum(map(len, banks)), out / CHECKPOINT)
        say(f"Resuming at step {loop.step} on {hardware}." if loop.step else f"Training on {hardware}.")
        trained = loop.run(report)
    stage = {
        "architecture": plan.architecture,
        "photos": {dataset.name: len(dataset.splits["train"]) for dataset in plan.datasets},
        "images_seen": loop.step * loop.images_per_step,
        "minutes": round(loop.seconds / 60, 1),
        "hardware": str(hardware),
        "teacher": TEACHER if recipe.teacher else None,
        "recipe": recipe.model_dump(mode="json"),
    }
    stages = (*(plan.start.description.training if plan.start else ()), stage)
    weights = _blend(weights_of(trained), first, recipe.keep_start)
    return Model(plan.architecture, description.model_copy(update={"training": stages}), weights)


def _blend(trained: Arrays, first: Arrays, share: float) -> Arrays:
    """Part of the way back to the start often scores better than either end."""
    return {
        name: np.asarray((1 - share) * last.astype(float) + share * first[name].astype(float), last.dtype)
        for name, last in trained.items()
    }


def _describe(plan: Plan) -> Description:
    names = [dataset.name.casefold() for dataset in plan.datasets]
    if len(set(names)) < len(names):
        raise WeedlensError(f"Each dataset is one crop and needs its own name, but got {', '.join(names)}.")
    known = {crop.name.casefold(): crop for crop in plan.start.description.crops} if plan.start else {}
    crops = []
    for dataset in plan.datasets:
        if not any(len(example.class_ids) for example in dataset.splits.get("train", ())):
            raise WeedlensError(f"{dataset.name} has no boxes to train on; see `weedlens data check`.")
        old = known.get(dataset.name.casefold())
        units = {plant.name: plant.unit for plant in old.classes} if old else {}
        units.update(plan.units)
        classes = tuple(
            PlantClass(name=name, role=role, unit=units.get(name, "plants"))
            for name, role in zip(dataset.classes, dataset.roles, strict=True)
        )
        size = plan.input_sizes.get(dataset.name, plan.recipe.input_size)
        if size is None:
            size = old.input_size if old else suitable_input_size(dataset.splits["train"])
        crops.append(Crop(name=dataset.name, classes=classes, input_size=checked_input_size(size)))
    return Description(architecture=plan.architecture, options=dict(plan.options), crops=tuple(crops))


def _claim_folder(out: Path, plan: Plan, description: Description, hardware: Hardware) -> None:
    """A dataset's folder is never written to, and a checkpoint is resumed only by the run that wrote it."""
    for dataset in plan.datasets:
        check_outside(out, dataset.root)
    labels = hashlib.sha256()
    for example in (example for dataset in plan.datasets for example in dataset.splits["train"]):
        labels.update(example.xyxy_unit.tobytes() + example.class_ids.tobytes())
    settings = {
        "network": description.model_dump(mode="json", include={"architecture", "options", "crops"}),
        "recipe": plan.recipe.model_dump(mode="json"),
        "start": plan.start and plan.start.fingerprint,
        "labels": labels.hexdigest(),
        "processes": hardware.world_size,
    }
    file = out / "run.json"
    if (out / CHECKPOINT).exists():
        before = json.loads(file.read_text("utf-8")) if file.exists() else {}
        if changed := [key for key in settings if before.get(key) != settings[key]]:
            raise WeedlensError(
                f"{out} holds another run (different {', '.join(changed)}); "
                "repeat that run's command to resume it, or choose another folder."
            )
    elif hardware.rank == 0:
        out.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(settings, indent=2), "utf-8")
