"""`weedlens explain`."""

from pathlib import Path, PurePosixPath
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option

import weedlens
from weedlens.detection.framing import View
from weedlens.heatmaps.choices import DEFAULT_LAYER, DEFAULT_METHOD, LAYER_NOTES, METHODS
from weedlens.heatmaps.colouring import DEFAULT_OPACITY
from weedlens.models.shipped import DEFAULT_MODEL
from weedlens_app.cli import console


def explain(
    photos: Annotated[list[Path], Argument(metavar="PHOTO_OR_FOLDER...")],
    out: Annotated[Path, Option(help="The folder for the pictures.")],
    crop: Annotated[str | None, Option(help="As for detect.")] = None,
    model: Annotated[str, Option(help="As for detect.")] = DEFAULT_MODEL,
    plant: Annotated[
        int | None, Option(min=0, help="One plant; 0 is the most confident.", show_default="all plants")
    ] = None,
    label: Annotated[str | None, Option(help="All plants of this class.")] = None,
    method: Annotated[str, Option(help=f"{', '.join(METHODS)}.")] = DEFAULT_METHOD,
    layer: Annotated[str, Option(help=f"{', '.join(LAYER_NOTES)}.")] = DEFAULT_LAYER,
    strip: Annotated[bool, Option("--strip", help="Also save all layers side by side.")] = False,
    attention: Annotated[bool, Option("--attention", help="Also save the EMA or GCAA maps.")] = False,
    opacity: Annotated[float, Option(min=0, max=1, help="Of the map over the photo.")] = DEFAULT_OPACITY,
    brightness: Annotated[float, Option(min=0.1, max=2, help="Multiply the photo's values first.")] = 1,
    occlusion: Annotated[float, Option(min=0, max=1, help="Hide this share of each plant first.")] = 0,
    confidence: Annotated[float | None, Option(min=0, max=1, help="As for detect.")] = None,
    view: Annotated[View, Option(help="As for detect.")] = "auto",
) -> None:
    """Save heatmaps of what the model looked at. The exit status is 1 if there is none to save."""
    from weedlens.photos.finding import find_photos
    from weedlens.survey.batch import without_pictures
    from weedlens.survey.pictures import picture_namer, write_picture

    method, layer = _named(method, list(METHODS), "--method"), _named(layer, list(LAYER_NOTES), "--layer")
    if plant is not None and label is not None:
        raise BadParameter("Give --plant or --label, not both.")
    if not (found := without_pictures(find_photos(photos))):
        raise weedlens.WeedlensError(f"There are no photos in {', '.join(map(str, photos))}.")
    if out.exists() and not out.is_dir():
        raise weedlens.WeedlensError(f"{out} is a file; name a folder for the pictures.")
    detector = weedlens.load(model, crop)
    if label is not None:
        label = _named(label, [known.name for known in detector.crop.classes], "--label")

    from weedlens.heatmaps.tracing import has_attention, traceable
    from weedlens_app.explaining import Request, look, pictures

    network = traceable(detector.model)
    layer = _named(layer, list(network.landmarks), "--layer")
    if attention and not has_attention(network):
        console.err.print(f"{detector.name} has no EMA or GCAA attention to show.", style="yellow")
    request = Request(
        plant, label, method, layer, strip, attention, opacity, brightness, occlusion, view, confidence
    )
    path_for, saved = picture_namer(out), 0
    for one in found:
        about = ""  # The reader's own messages name the file.
        try:
            read = weedlens.read_photo(one.path, longest_px=detector.input_size, name=one.name)
            about = f"{one.name}: "
            photo, plants = look(detector, read, request)
            if plants.warning:
                console.err.print(about + plants.warning, style="yellow", soft_wrap=True)
            for words, picture in pictures(detector, photo, plants, request):
                write_picture(picture, path := path_for(f"{PurePosixPath(one.name).with_suffix('')}_{words}"))
                console.out.print(f"Saved {path}", soft_wrap=True)
                saved += 1
        except weedlens.WeedlensError as error:
            console.err.print(f"{about}{error}", style="red", soft_wrap=True)
    if not saved:
        raise Exit(1)


def _named(typed: str, names: list[str], option: str) -> str:
    """The name that was meant, whatever its letter case, spaces and hyphens."""

    def plain(text: str) -> str:
        return text.casefold().translate(str.maketrans("", "", " -_"))

    for name in sorted(names, key=lambda name: name != typed):
        if plain(name) == plain(typed):
            return name
    raise BadParameter(f"{typed!r} is not one of {', '.join(names)}.", param_hint=option)
