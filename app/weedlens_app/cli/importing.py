"""`weedlens import`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from weedlens import WeedlensError
from weedlens.models.description import Role
from weedlens_app.cli import console
from weedlens_app.cli.options import Roles, parse_roles


def import_model(
    checkpoint: Annotated[Path, Argument(help="A local ultralytics detector, such as best.pt.")],
    out: Annotated[
        Path | None, Option(help="The model file, or a folder for it.", show_default="here, named as the .pt")
    ] = None,
    crop: Annotated[
        str | None, Option(help="A name for the model's crop.", show_default="the dataset's, else field")
    ] = None,
    role: Roles = None,
    data: Annotated[
        Path | None,
        Option(help="Its dataset, to work out the threshold, INT8 ranges, sense of scale and scores."),
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace the model file if there is one.")] = False,
) -> None:
    """Turn your own ultralytics YOLO into a weedlens model."""
    from weedlens.datasets.opening import open_dataset
    from weedlens.datasets.roles import choose_roles
    from weedlens.datasets.splitting import with_splits
    from weedlens.models.importing import DEFAULT_CROP, read_ultralytics
    from weedlens.models.model_file import SUFFIX, write_model
    from weedlens.training.finishing import finish

    path = out if out and out.suffix == SUFFIX else (out or Path()) / f"{checkpoint.stem}{SUFFIX}"
    if path.exists() and not force:
        raise WeedlensError(f"{path} exists; choose another with --out, or replace it with --force.")
    dataset = open_dataset(data, name=crop) if data else None
    stated = {n.casefold(): r for n, r in zip(dataset.classes, dataset.roles, strict=True)} if dataset else {}

    def roles_of(names: list[str]) -> tuple[Role, ...]:
        of_dataset = {name: stated[name.casefold()] for name in names if name.casefold() in stated}
        return choose_roles(names, of_dataset, parse_roles(role))

    model = read_ultralytics(checkpoint, dataset.name if dataset else crop or DEFAULT_CROP, roles_of)
    if dataset:
        model = finish(model, [with_splits(dataset)], console.err.print)
    write_model(model, path)
    described = model.description.crops[0]
    roles = ", ".join(f"{plant.name} = {plant.role}" for plant in described.classes)
    console.out.print(f"Roles: {roles} (change with --role)", soft_wrap=True)
    if dataset:
        map50 = described.scores["val"]["map50"]
        console.out.print(f"mAP50 on val is {map50:.3f}, and the best threshold {described.threshold:.2f}.")
    else:
        console.out.print(
            f"Without --data the threshold is {described.threshold}, photos are tiled only with --view wide, "
            "and none is flagged as unfamiliar."
        )
    console.out.print(f"Saved {path}; use it with --model.", soft_wrap=True)
