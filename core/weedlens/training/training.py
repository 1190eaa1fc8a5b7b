"""The whole job: split, train, finish, save."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from weedlens.datasets.splitting import with_splits
from weedlens.errors import WeedlensError
from weedlens.models.model_file import SUFFIX, Model, read_model, write_model
from weedlens.training.finishing import finish
from weedlens.training.hardware import set_up_hardware
from weedlens.training.loop import Progress
from weedlens.training.run import CHECKPOINT, Plan, fit


def train(
    plan: Plan,
    out: Path,
    report: Callable[[Progress], None] = lambda _: None,
    say: Callable[[str], None] = lambda _: None,
    device: str | None = None,
) -> Path:
    """Train or resume in `out`, and return the model file. `report` may raise to stop the run."""
    plan = replace(plan, datasets=[with_splits(dataset, plan.recipe.seed) for dataset in plan.datasets])
    hardware, path = set_up_hardware(device), out / f"{plan.architecture}{SUFFIX}"
    if path.exists() and not (out / CHECKPOINT).exists():
        raise WeedlensError(f"{path} exists and would be replaced; choose another folder.")
    for dataset in plan.datasets:
        sizes = ", ".join(f"{len(photos):,} {split}" for split, photos in dataset.splits.items())
        say(f"Photos of {dataset.name}: {sizes}.")
    model = fit(plan, out, report, say, hardware)
    if hardware.rank == 0 and not _is_finished(path, model):
        write_model(model, path)  # The weights are safe even if finishing is interrupted.
        write_model(finish(model, plan.datasets, say), path)
    return path


def _is_finished(path: Path, model: Model) -> bool:
    """Repeating a run that has ended must not undo a later `weedlens finish`."""
    saved = read_model(path) if path.exists() else None
    return saved is not None and saved.fingerprint == model.fingerprint and bool(saved.derived)
