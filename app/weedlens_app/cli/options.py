"""Options that several commands share."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from weedlens import WeedlensError
from weedlens_app.cli import console

if TYPE_CHECKING:
    from weedlens.datasets.dataset import Dataset

Data = Annotated[Path, Argument(help="A dataset: a folder, zip, data.yaml or COCO JSON.")]
Roles = Annotated[
    list[str] | None,
    Option(
        "--role",
        metavar="NAME=crop|weed",
        help="Say whether a class is the crop or a weed; repeat it.",
        show_default="from the class's name",
    ),
]


def parse_roles(texts: Sequence[str] | None) -> dict[str, str]:
    """`["maize=crop"]` as `open_dataset` takes it."""
    roles = {}
    for text in texts or ():
        name, _, role = (part.strip() for part in text.rpartition("="))
        if not name or role.lower() not in ("crop", "weed"):
            raise BadParameter(f"{text!r} is not NAME=crop or NAME=weed.", param_hint="--role")
        roles[name] = role.lower()
    return roles


def open_with_roles(paths: Sequence[Path], texts: Sequence[str] | None) -> list["Dataset"]:
    """Open datasets and show their roles. A `--role` applies to each that has a class of that name."""
    from weedlens.datasets.opening import open_dataset
    from weedlens.datasets.roles import choose_roles

    roles, datasets = parse_roles(texts), [open_dataset(path) for path in paths]
    classes = [name for dataset in datasets for name in dataset.classes]
    if unknown := [name for name in roles if name.casefold() not in map(str.casefold, classes)]:
        raise WeedlensError(f"--role names {unknown[0]!r}, but the classes are {', '.join(classes)}.")
    for index, dataset in enumerate(datasets):
        own = {n: role for n, role in roles.items() if n.casefold() in map(str.casefold, dataset.classes)}
        chosen = choose_roles(dataset.classes, dict(zip(dataset.classes, dataset.roles, strict=True)), own)
        datasets[index] = replace(dataset, roles=chosen)
        shown = ", ".join(f"{name} = {role}" for name, role in zip(dataset.classes, chosen, strict=True))
        console.err.print(f"Roles in {dataset.name}: {shown} (change with --role)", soft_wrap=True)
    return datasets
