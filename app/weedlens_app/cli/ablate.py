"""`weedlens ablate`."""

import re
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

from weedlens import WeedlensError
from weedlens_app.cli import console
from weedlens_app.cli.options import Data, Roles, open_with_roles


def ablate(
    table: Annotated[str, Argument(help="ge-yolo-2 to ge-yolo-7, yef-1, or yef-5 to yef-11.")],
    data: Data,
    out: Annotated[Path, Option(help="The study's folder. Repeat a command to resume it, or to add seeds.")],
    seeds: Annotated[int, Option(help="Runs of each row.", min=1, max=100)] = 3,
    epochs: Annotated[float | None, Option(help="Each run's budget.", show_default="the recipe's")] = None,
    minutes: Annotated[float | None, Option(help="Each run's time, in place of epochs.")] = None,
    input_size: Annotated[
        int | None, Option(help="Pixels.", show_default="the recipe's, else to suit the plants")
    ] = None,
    recipe: Annotated[str, Option(help="weedlens, ge-yolo-paper, yef-paper, or a YAML file.")] = "weedlens",
    batch: Annotated[int | None, Option(show_default="the recipe's")] = None,
    split: Annotated[
        Literal["val", "test"] | None, Option(help="The photos to score.", show_default="test, else val")
    ] = None,
    without: Annotated[list[str] | None, Option(help="A row to quote and not run; repeat it.")] = None,
    share: Annotated[str, Option(help="This machine's part of the runs, such as 2/3.")] = "1/1",
    report_only: Annotated[bool, Option("--report-only", help="Write up the runs that have ended.")] = False,
    role: Roles = None,
    device: Annotated[
        str | None, Option(help="cuda, cuda:1, mps or cpu.", show_default="the fastest")
    ] = None,
) -> None:
    """Run a table of the GE-YOLO or YEF paper on your own dataset."""
    from weedlens.training.ablation.tables import find_table

    chosen = find_table(table, tuple(without or ()))
    if epochs is not None and minutes is not None:
        raise WeedlensError("Give --epochs or --minutes, not both.")
    if not (parts := re.fullmatch(r"(\d{1,4})/(\d{1,4})", share.strip())):
        raise BadParameter(f"{share!r} is not a part such as 2/3.", param_hint="--share")

    from weedlens.datasets.splitting import with_splits
    from weedlens.training.ablation.running import run_table
    from weedlens.training.ablation.study import Study
    from weedlens.training.ablation.summary import Summary
    from weedlens.training.recipe import read_recipe
    from weedlens.training.sizing import suitable_input_size
    from weedlens_app.ablation_report import write_report

    budget = {"epochs": epochs, "minutes": minutes, "batch": batch}
    settings = read_recipe(recipe, {name: value for name, value in budget.items() if value is not None})
    dataset = with_splits(open_with_roles([data], role)[0])
    if input_size is None:
        input_size = settings.input_size or suitable_input_size(dataset.splits["train"])
    study = Study(
        dataset, settings, input_size, seeds, split or ("test" if dataset.splits.get("test") else "val"), out
    )
    if not report_only:
        with console.err.status("Getting ready") as status:
            run_table(
                chosen,
                study,
                (int(parts[1]), int(parts[2])),
                lambda run, now: status.update(
                    f"{run.title}, seed {run.seed}: {now.fraction:.0%}, {now.seconds_left / 60:.1f} min left"
                ),
                console.err.print,
                device,
            )
    summary = Summary.of(chosen, study)
    paths = write_report(summary, table.casefold())
    console.print_table([{key: row[key] for key in list(row)[:5]} for row in summary.rows()], chosen.title)
    console.out.print(summary.conditions(), summary.verdict(), sep="\n\n")
    console.err.print(f"Saved {', '.join(map(str, paths))}", soft_wrap=True)
