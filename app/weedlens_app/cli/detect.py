"""`weedlens detect`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import weedlens
from weedlens.detection.engines.choice import EngineName
from weedlens.detection.framing import View
from weedlens.models.shipped import DEFAULT_MODEL
from weedlens_app.cli import console


def detect(
    photos: Annotated[
        list[Path], Argument(metavar="PHOTO_OR_FOLDER...", help="Folders are read to any depth.")
    ],
    out: Annotated[Path, Option(help="The folder for the tables and the annotated photos.")],
    crop: Annotated[str | None, Option(help="rice, sesame or soy. A model with one crop needs none.")] = None,
    model: Annotated[str, Option(help="ge-yolo, yef, yolov8n or a model file.")] = DEFAULT_MODEL,
    confidence: Annotated[
        float | None, Option(min=0, max=1, help="Keep boxes from this up.", show_default="the model's own")
    ] = None,
    view: Annotated[
        View, Option(help="close-up is one pass, wide is tiles; auto chooses for each photo.")
    ] = "auto",
    area_m2: Annotated[float | None, Option(help="The ground in one photo, in m², for densities.")] = None,
    pictures: Annotated[bool, Option(help="Write annotated photos.")] = True,
    engine: Annotated[EngineName, Option(help="What runs the network; auto takes the fastest.")] = "auto",
) -> None:
    """Find and count the weeds in photos. The exit status is 1 if no photo could be read."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    from weedlens.photos.finding import find_photos
    from weedlens.process import keep_freed_memory
    from weedlens.survey.batch import PhotoResult, detect_photos, without_pictures
    from weedlens_app import detecting

    if not (found := without_pictures(find_photos(photos))):
        raise weedlens.WeedlensError(f"There are no photos in {', '.join(map(str, photos))}.")
    keep_freed_memory()
    detector = weedlens.load(model, crop, engine)
    threshold = detector.threshold if confidence is None else confidence
    console.out.print(
        f"{detector.name} for {detector.crop.name}, confidence {threshold:g}, on {detector.device}"
    )
    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    live = console.err.is_terminal
    with Progress(
        *columns, console=console.err, transient=True, refresh_per_second=4, disable=not live
    ) as bar:
        task = bar.add_task("", total=len(found))

        def report(result: PhotoResult) -> None:
            bar.advance(task)
            if result.plants is None:
                console.err.print(f"Refused: {result.message}", style="red", soft_wrap=True)
            if not live and (done := int(bar.tasks[0].completed)) % 100 == 0:
                console.err.print(f"{done:,} of {len(found):,} photos")

        draw = detecting.draw_plants if pictures else None
        batch = detect_photos(
            detector, found, out, view=view, confidence=confidence, area_m2=area_m2, draw=draw, report=report
        )
    if not batch.read:
        console.err.print("No photo could be read.", style="red")
        raise Exit(1)
    console.print_table(detecting.species_rows(batch))
    console.out.print(detecting.batch_summary(batch), soft_wrap=True)
    if warning := detecting.batch_warning(batch):
        console.out.print(warning, style="yellow", soft_wrap=True)
    console.out.print(
        f"Saved the tables{' and annotated photos' if pictures else ''} in {out}", soft_wrap=True
    )
