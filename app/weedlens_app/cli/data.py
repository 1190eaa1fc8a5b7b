"""`weedlens data check`, `split` and `augment`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from weedlens_app.cli import console
from weedlens_app.cli.options import Data, Roles, open_with_roles, parse_roles

if TYPE_CHECKING:
    from weedlens.datasets.checking import Check
    from weedlens.datasets.dataset import Dataset

app = typer.Typer(help="Check, split and augment labelled photos.", no_args_is_help=True)

Out = Annotated[Path, Option(help="A new folder for the result. The dataset itself is not changed.")]
Seed = Annotated[int, Option(min=0)]
FAULTS_SHOWN = 50


@app.command()
def check(
    data: Data,
    out: Annotated[
        Path | None,
        Option(help="A folder for the contact sheets and tables.", show_default="one in the cache"),
    ] = None,
    role: Roles = None,
) -> None:
    """Count the boxes, and look for faults and twins. Exits with 1 on a fault or a leak."""
    from weedlens.datasets.checking import check_dataset
    from weedlens.datasets.opening import inspect_dataset
    from weedlens.datasets.writing import check_outside
    from weedlens_app.dataset_report import class_rows, save_report, twin_sentences

    dataset = inspect_dataset(data, parse_roles(role))
    if out:
        check_outside(out, dataset.root)
    with console.err.status(f"Reading {len(dataset.examples)} photos"):
        result = check_dataset(dataset)
    _show_splits(dataset, f"{dataset.name} ({dataset.layout})")
    console.print_table(class_rows(result), "Boxes (change a role with --role)")
    _show_faults(result)
    for sentence in twin_sentences(result):
        console.out.print(sentence, soft_wrap=True)
    for path in save_report(result, out):
        console.out.print(f"Saved {path}", soft_wrap=True)
    if not result.passed:
        raise typer.Exit(1)


@app.command()
def split(
    data: Data,
    out: Out,
    val: Annotated[float, Option(help="The share of photos for validation.")] = 0.1,
    test: Annotated[float, Option(help="The share of photos for testing.")] = 0.1,
    seed: Seed = 0,
    layout: Annotated[Literal["yolo", "coco"], Option("--format")] = "yolo",
    role: Roles = None,
) -> None:
    """Split all the photos afresh into train, val and test, keeping twins together."""
    from weedlens.datasets.splitting import split_dataset
    from weedlens.datasets.writing import check_free, write_coco, write_yolo

    (dataset,) = open_with_roles([data], role)
    check_free(out, dataset.root)
    with console.err.status(f"Splitting {len(dataset.examples)} photos"):
        dataset = split_dataset(dataset, seed, val, test)
        saved = (write_yolo if layout == "yolo" else write_coco)(dataset, out)
    _show_splits(dataset, f"{dataset.name}, split with seed {seed}")
    console.out.print(f"Saved {saved}", soft_wrap=True)


@app.command()
def augment(
    data: Data,
    out: Out,
    paper: Annotated[Literal["ge-yolo", "yef"], Option(help="Whose augmentations to use.")] = "ge-yolo",
    copies: Annotated[int, Option(help="Changed copies of each training photo.", min=1, max=50)] = 2,
    seed: Seed = 0,
    role: Roles = None,
) -> None:
    """Add changed copies of the training photos, after splitting if the dataset has no split."""
    from weedlens.datasets.augmenting import write_augmented

    (dataset,) = open_with_roles([data], role)
    with console.err.status("Copying the photos") as status:
        dataset = write_augmented(
            dataset,
            out,
            paper,
            copies,
            seed,
            lambda done, total: status.update(f"Augmenting {done} of {total}"),
        )
    _show_splits(dataset, f"{dataset.name}, before augmenting")
    console.out.print(f"Added {copies * len(dataset.splits['train'])} copies to train, and none elsewhere.")
    console.out.print(f"Saved {out / 'data.yaml'}", soft_wrap=True)


def _show_splits(dataset: "Dataset", title: str) -> None:
    from weedlens_app.dataset_report import split_rows

    console.print_table(split_rows(dataset), title)
    if list(dataset.splits) == ["train"]:
        console.out.print("It has no split; `weedlens train` will make one.")


def _show_faults(result: "Check") -> None:
    for fault in result.faults[:FAULTS_SHOWN]:
        line = f"{'Fault' if fault.fatal else 'Note'}: {fault}"
        console.out.print(line, style="red" if fault.fatal else "yellow", soft_wrap=True)
    if len(result.faults) > FAULTS_SHOWN:
        console.out.print(f"{len(result.faults) - FAULTS_SHOWN} more are in faults.csv.")
    if not result.faults:
        console.out.print("No faults in the labels or photos.")
