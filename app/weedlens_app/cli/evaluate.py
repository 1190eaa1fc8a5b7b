"""`weedlens evaluate`, `stress` and `export`: the commands that score a model on a dataset."""

import json
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

import weedlens
from weedlens.detection.engines.choice import EngineName
from weedlens.models.shipped import DEFAULT_MODEL, SHIPPED
from weedlens_app.cli import console
from weedlens_app.cli.options import Data

if TYPE_CHECKING:
    from weedlens.datasets.dataset import Dataset
    from weedlens.models.description import Description

DRAWN_SCENES = 16

Model = Annotated[str, Option(help="ge-yolo, yef, yolov8n or a model file.")]
Crop = Annotated[
    str | None, Option(help="The model's crop.", show_default="the one with the dataset's classes")
]
Split = Annotated[
    str | None, Option(help="train, val or test.", show_default="test, else val, else all photos")
]
Out = Annotated[Path | None, Option(help="A folder for the JSON and the figures.")]


def evaluate(
    data: Data,
    model: Model = DEFAULT_MODEL,
    crop: Crop = None,
    split: Split = None,
    out: Out = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of the table.")] = False,
    engine: EngineName = "auto",
) -> None:
    """Score a model on labelled photos."""
    from PIL import Image

    from weedlens.evaluation.curves import Ranking
    from weedlens.evaluation.outcomes import run_detector
    from weedlens.evaluation.scoring import confusion, score_predictions, twin_groups
    from weedlens.evaluation.size import frames_per_second, network_size
    from weedlens.evaluation.worst_photos import worst_photos
    from weedlens_app import score_figures as figures

    dataset, split = _open(data, [model], split)
    detector = _load(model, crop, dataset, engine)
    classes, threshold = detector.crop.classes, detector.threshold
    outcomes = run_detector(detector, dataset, split)
    scores = score_predictions(outcomes, classes, threshold, twin_groups(outcomes))
    fps = frames_per_second(detector, weedlens.read_photo(outcomes[0].example.path, detector.input_size).rgb)
    size = network_size(detector.model.network().fused())
    about = {"model": detector.name, "crop": detector.crop.name, "split": split, "device": detector.device}
    speed = {**size.model_dump(), "input_size": detector.input_size, "fps": fps}
    report = json.dumps({**about, **speed, **scores.model_dump(mode="json")}, indent=2)
    if as_json:
        print(report)
    else:
        title = f"{detector.name} on {scores.photos} {split} photos of {dataset.name}"
        console.print_table(figures.score_rows(scores), title)
        console.out.print(figures.count_summary(scores))
        console.out.print(
            f"Fused: {size.parameters / 1e6:.2f} M parameters, {size.gflops:.1f} GFLOPs at 640 px. "
            f"{fps:.0f} FPS at {detector.input_size} px on {detector.device}."
        )
        if scores.unfamiliar:
            console.out.print(f"{scores.unfamiliar:.0%} of the photos are unlike what the model learnt.")
    if out:
        rankings = {plant.name: Ranking.of(outcomes, index) for index, plant in enumerate(classes)}
        curves = {name: r.precision_curve() for name, r in rankings.items() if r.truths.any()}
        counts = confusion(outcomes, len(classes), threshold)
        pages = {
            "precision-recall.html": figures.page_of([figures.precision_recall_figure(curves)]),
            "confusion.html": figures.page_of([figures.confusion_figure(counts, list(rankings))]),
        }
        _save(out, {"scores.json": report, **pages})
        Image.fromarray(worst_photos(outcomes, threshold)).save(out / "worst-photos.jpg", quality=90)


def stress(
    data: Data,
    model: Annotated[
        list[str] | None, Option(help="Repeat it for each model.", show_default="the shipped three")
    ] = None,
    crop: Crop = None,
    split: Split = None,
    out: Out = None,
    alpha: Annotated[
        list[float] | None, Option(help="A brightness factor; repeat it.", min=0, max=10)
    ] = None,
    hidden: Annotated[
        list[float] | None, Option(help="A share of each plant to hide; repeat it.", min=0, max=1)
    ] = None,
    kind: Literal["blocks", "leaves"] = "blocks",
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Score models in poor light and with plants partly hidden."""
    from weedlens.evaluation import stress as stressing
    from weedlens_app.score_figures import page_of, stress_figure, stress_rows

    names = model or list(SHIPPED)
    dataset, split = _open(data, names, split)
    detectors = {SHIPPED.get(name, name): _load(name, crop, dataset) for name in names}
    results: dict[str, stressing.Stress] = {}
    for title, detector in detectors.items():
        with console.err.status(f"Stressing model {len(results) + 1} of {len(detectors)}"):
            results[title] = stressing.stress(
                detector, dataset, split, alpha or stressing.ALPHAS, hidden or stressing.AMOUNTS, kind, seed
            )
    console.print_table(stress_rows(results, "brightness"), f"Brightness, {split} photos of {dataset.name}")
    console.print_table(stress_rows(results, "occlusion"), f"Occlusion by {kind}")
    if out:
        page = page_of([stress_figure(results, "brightness"), stress_figure(results, "occlusion")])
        report = {title: result.model_dump(mode="json") for title, result in results.items()}
        _save(out, {"stress.json": json.dumps(report, indent=2), "stress.html": page})


def export(
    out: Annotated[Path, Option(help="The folder to write to.")],
    model: Model = DEFAULT_MODEL,
    kind: Annotated[Literal["onnx", "openvino", "openvino-int8"], Option("--format")] = "onnx",
    data: Annotated[
        Path | None, Option(help="Labelled photos to score the export on.", show_default="drawn scenes")
    ] = None,
    crop: Crop = None,
) -> None:
    """Write a model as ONNX or OpenVINO, if it then scores as the original does."""
    from weedlens.datasets.drawn import drawn_dataset
    from weedlens.evaluation import exporting
    from weedlens.models.model_file import read_model
    from weedlens.models.shipped import model_path
    from weedlens.photos.scene import SCENE_CROPS

    loaded = read_model(model_path(model))
    with tempfile.TemporaryDirectory(prefix="weedlens-") as scratch:
        if data:
            dataset, split = _open(data, [model], None, ("val", "test"))
            crop = crop or _crop_of(loaded.description, dataset)
        elif (crop := loaded.description.crop(crop).name) in SCENE_CROPS:
            dataset, split = drawn_dataset(crop, Path(scratch), {"val": range(DRAWN_SCENES)}), "val"
        else:
            raise weedlens.WeedlensError(
                "An export is scored before it is kept; give labelled photos with --data."
            )
        result = exporting.export(loaded, crop, kind, dataset, split, out)
    console.out.print(
        f"mAP50 on {dataset.name if data else 'drawn scenes'}: {result.exported_map50:.3f} exported, "
        f"{result.original_map50:.3f} original."
    )
    for file in result.files:
        console.out.print(f"Saved {file}", soft_wrap=True)


def _open(
    path: Path, models: list[str], split: str | None, preferred: tuple[str, ...] = ("test", "val")
) -> tuple["Dataset", str]:
    from weedlens.datasets.opening import open_dataset
    from weedlens.evaluation.holding_out import split_as_in_training

    own = [_described(model) for model in models if model not in SHIPPED]
    dataset = split_as_in_training(open_dataset(path), own)
    return dataset, split or next(name for name in (*preferred, *dataset.splits) if dataset.splits.get(name))


def _load(
    model: str, crop: str | None, dataset: "Dataset", engine: EngineName = "auto"
) -> "weedlens.Detector":
    return weedlens.load(model, crop or _crop_of(_described(model), dataset), engine)


def _described(model: str) -> "Description":
    from weedlens.models.model_file import read_model
    from weedlens.models.shipped import model_path

    return read_model(model_path(model)).description


def _crop_of(description: "Description", dataset: "Dataset") -> str | None:
    """The crop named as the dataset is, else the only one that knows its classes."""
    wanted = {name.casefold() for name in dataset.classes}
    named = [crop.name for crop in description.crops if crop.name.casefold() == dataset.name.casefold()]
    able = [crop.name for crop in description.crops if wanted <= {c.name.casefold() for c in crop.classes}]
    return next((names[0] for names in (named, able) if len(names) == 1), None)


def _save(out: Path, texts: dict[str, str]) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (out / name).write_text(text, "utf-8")
    console.err.print(f"Saved the figures in {out}", soft_wrap=True)
