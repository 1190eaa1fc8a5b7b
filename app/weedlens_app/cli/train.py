"""`weedlens train` and `weedlens finish`."""

import os
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from weedlens import WeedlensError
from weedlens_app.cli import console
from weedlens_app.cli.options import Roles, open_with_roles

if TYPE_CHECKING:
    from weedlens.datasets.dataset import Dataset
    from weedlens.models.model_file import Model
    from weedlens.training.recipe import Recipe

RECIPE, VARIANTS = "Recipe", "Variants"
Data = Annotated[list[Path], Argument(help="A dataset for each crop: a folder, zip, data.yaml or COCO JSON.")]


def train(
    data: Data,
    out: Annotated[Path, Option(help="The run's folder. Repeat a command to resume it.")],
    arch: Annotated[
        str | None,
        Option(help="ge-yolo, yef, yef-5, yolov8n or yolov5n.", show_default="that of --from, else yef"),
    ] = None,
    start: Annotated[
        str | None,
        Option("--from", help="Start from a shipped model, a model file, or your own ultralytics .pt."),
    ] = None,
    role: Roles = None,
    unit: Annotated[
        list[str] | None,
        Option(metavar="CLASS=TEXT", help="What a class's boxes stand for, if not plants: dock=clumps."),
    ] = None,
    input_size: Annotated[
        list[str] | None, Option(help="Pixels, or CROP=PIXELS.", show_default="to suit the plants")
    ] = None,
    epochs: Annotated[float | None, Option(show_default="100", rich_help_panel=RECIPE)] = None,
    minutes: Annotated[
        float | None, Option(help="A time budget, in place of epochs.", rich_help_panel=RECIPE)
    ] = None,
    recipe: Annotated[
        str, Option(help="weedlens, ge-yolo-paper, yef-paper, or a YAML file.", rich_help_panel=RECIPE)
    ] = "weedlens",
    batch: Annotated[int | None, Option(rich_help_panel=RECIPE)] = None,
    teacher: Annotated[
        bool | None, Option(help="Distil DINOv2, which is downloaded once.", rich_help_panel=RECIPE)
    ] = None,
    box_loss: Annotated[
        str | None, Option(help="giou, ciou, eiou, siou or wiou.", rich_help_panel=RECIPE)
    ] = None,
    seed: Annotated[int | None, Option(rich_help_panel=RECIPE)] = None,
    attention: Annotated[str | None, Option(rich_help_panel=VARIANTS)] = None,
    backbone: Annotated[str | None, Option(rich_help_panel=VARIANTS)] = None,
    neck: Annotated[str | None, Option(rich_help_panel=VARIANTS)] = None,
    kernels: Annotated[
        str | None, Option(help="YEF's EGC pair, such as 1,3.", rich_help_panel=VARIANTS)
    ] = None,
    fusions: Annotated[
        int | None, Option(help="YEF's fusion modules, 0 to 3.", rich_help_panel=VARIANTS)
    ] = None,
    egc: Annotated[bool | None, Option(help="YEF's EGC blocks.", rich_help_panel=VARIANTS)] = None,
    device: Annotated[
        str | None, Option(help="cuda, cuda:1, mps or cpu.", show_default="the fastest")
    ] = None,
) -> None:
    """Train a detector on labelled photos."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    from weedlens.training import loop, training
    from weedlens.training.run import Plan

    if epochs is not None and minutes is not None:
        raise WeedlensError("Give --epochs or --minutes, not both.")
    chosen = _recipe(
        recipe, epochs=epochs, minutes=minutes, batch=batch, teacher=teacher, box_loss=box_loss, seed=seed
    )
    datasets, source = open_with_roles(data, role), _start(start)
    pair = [_whole_number(size, "--kernels") for size in kernels.split(",")] if kernels else None
    options = _given(
        attention=attention, backbone=backbone, neck=neck, kernels=pair, fusions=fusions, egc=egc
    )
    if arch is None and source and source.description.architecture != "ultralytics":
        arch, options = source.description.architecture, source.description.options | options
    sizes, units = _input_sizes(input_size or [], datasets), _units(unit or [], datasets)
    plan = Plan(datasets, arch or "yef", chosen, options, sizes, source, units)

    columns = (BarColumn(), TaskProgressColumn(), TextColumn("{task.description}"))
    speaks = os.environ.get("RANK", "0") == "0"  # Under torchrun, only the first process does.
    with Progress(*columns, console=console.err, disable=not speaks) as bar:
        task, tenths = bar.add_task("getting ready", total=1), {0}

        def report(now: loop.Progress) -> None:
            left, rate = timedelta(seconds=round(now.seconds_left)), now.images / now.seconds
            status = f"{left} left · {rate:.0f} images/s · loss {sum(now.losses.values()):.2f}"
            bar.update(task, completed=now.fraction, description=status)
            if not console.err.is_terminal and int(now.fraction * 10) not in tenths:  # for a log file
                tenths.add(int(now.fraction * 10))
                console.err.print(f"{now.fraction:.0%} · {status}")

        if not speaks:
            training.train(plan, out, device=device)
            return
        path = training.train(plan, out, report, console.err.print, device)
    _show(path)


def finish(
    model: Annotated[
        Path, Argument(help="The model file, which is updated in place.", exists=True, dir_okay=False)
    ],
    data: Data,
    input_size: Annotated[
        list[str] | None, Option(help="Detect at another size: pixels, or CROP=PIXELS.")
    ] = None,
    stress: Annotated[bool, Option(help="Store the stress curves too.")] = False,
    seed: Annotated[
        int, Option(help="The run's seed, for a dataset that has no split of its own.", min=0)
    ] = 0,
) -> None:
    """Work out a model's thresholds, INT8 ranges, sense of scale and of the unfamiliar, and scores again."""
    from weedlens.datasets.opening import open_dataset
    from weedlens.datasets.splitting import with_splits
    from weedlens.models.model_file import read_model, write_model
    from weedlens.training import finishing

    datasets = [with_splits(open_dataset(path), seed) for path in data]
    sizes = _input_sizes(input_size or [], datasets)
    write_model(finishing.finish(read_model(model), datasets, console.err.print, stress, sizes), model)
    _show(model)


def _start(name: str | None) -> "Model | None":
    from weedlens.models.model_file import read_model
    from weedlens.models.shipped import model_path

    if name is None:
        return None
    if (path := model_path(name)).suffix.lower() == ".pt":
        from weedlens.models.importing import read_ultralytics

        return read_ultralytics(path)
    return read_model(path)


def _recipe(name: str, **changes: object) -> "Recipe":
    from weedlens.training.recipe import read_recipe

    return read_recipe(name, _given(**changes))


def _input_sizes(texts: list[str], datasets: list["Dataset"]) -> dict[str, int]:
    sizes, names = {}, {dataset.name.casefold(): dataset.name for dataset in datasets}
    for text in sorted(texts, key=lambda text: "=" in text):
        crop, _, pixels = text.rpartition("=")
        if crop and crop.casefold() not in names:
            raise WeedlensError(
                f"--input-size names {crop!r}, but the crops are {', '.join(names.values())}."
            )
        for name in [names[crop.casefold()]] if crop else names.values():
            sizes[name] = _whole_number(pixels, "--input-size")
    return sizes


def _units(texts: list[str], datasets: list["Dataset"]) -> dict[str, str]:
    units = {name: unit for name, _, unit in (text.partition("=") for text in texts)}
    classes = [name for dataset in datasets for name in dataset.classes]
    if not (all(units.values()) and units.keys() <= set(classes)):
        raise typer.BadParameter(f"give CLASS=TEXT for one of {', '.join(classes)}.", param_hint="--unit")
    return units


def _whole_number(text: str, option: str) -> int:
    if not text.strip().isdecimal():
        raise typer.BadParameter(f"{text!r} is not a whole number.", param_hint=option)
    return int(text)


def _given(**values: object) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _show(path: Path) -> None:
    from weedlens.evaluation.scoring import Scores
    from weedlens.models.model_file import read_model
    from weedlens.survey.species import counted
    from weedlens_app.score_figures import score_rows

    for crop in read_model(path).description.crops:
        if "val" in crop.scores:
            scores = Scores.model_validate(crop.scores["val"])
            title = f"{crop.name}, {counted(scores.photos, 'val photo')}, at confidence {crop.threshold:.2f}"
            console.print_table(score_rows(scores), title)
    console.out.print(f"Saved {path}", soft_wrap=True)
