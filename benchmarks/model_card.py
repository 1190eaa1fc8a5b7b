"""Rewrite the model card's tables and the README's headline from the shipped files.

python -m benchmarks.model_card DATA PICTURES

DATA holds the rice, sesame and soy datasets; PICTURES is a folder of pictures of anything but fields.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import weedlens
from benchmarks.figures import markdown_table, write_figure
from benchmarks.model_checks import enlarged_counts, pasted_counts, unfamiliar_share
from weedlens.datasets.dataset import Dataset
from weedlens.datasets.opening import open_dataset
from weedlens.evaluation.scoring import Scores
from weedlens.evaluation.stress import Stress, stress
from weedlens.models.model_file import read_model
from weedlens.models.shipped import SHIPPED, model_path
from weedlens.photos.finding import find_photos
from weedlens.photos.photo import Rgb
from weedlens.photos.pixels import brighten
from weedlens_app.score_figures import Row, score_rows, with_interval

CARD, CROPS, DIM = "weights/README.md", ("sesame", "rice", "soy"), 0.3
FRAMES = {"rice": (4, 3), "soy": (6, 4)}  # photos across and down


def stored(name: str, crop: str, key: str) -> object:
    return read_model(model_path(name)).description.crop(crop).scores[key]


def on_test(name: str, crop: str) -> Scores:
    return Scores.model_validate(stored(name, crop, "test"))


def headline() -> Iterator[Row]:
    for name, title in SHIPPED.items():
        yield {"mAP50 (95% interval)": title, **{crop: with_interval(on_test(name, crop)) for crop in CROPS}}


def accuracy() -> Iterator[Row]:
    for crop in CROPS:
        for name, title in SHIPPED.items():
            scores = on_test(name, crop)
            for row in score_rows(scores)[: None if len(scores.classes) > 1 else 1]:
                yield {"Crop": crop, "Model": title, **row}


def counts() -> Iterator[Row]:
    for crop in CROPS:
        for name, title in SHIPPED.items():
            scores = on_test(name, crop)
            yield {
                "Crop": crop,
                "Model": title,
                "Threshold": f"{scores.threshold:.2f}",
                "True weeds a photo": f"{scores.weeds_per_photo:.2f}",
                "Mean error": f"{scores.count_error:.2f}",
                "Bias": f"{scores.count_bias:+.2f}",
                "Crop called weed": "–"
                if scores.crop_called_weed is None
                else f"{scores.crop_called_weed:.1%}",
            }


def steadiness() -> Iterator[Row]:
    for name, title in SHIPPED.items():
        results = [Stress.model_validate(stored(name, crop, "stress")) for crop in CROPS]
        kept = np.array([[point.kept for point in (*r.brightness, *r.occlusion)] for r in results])
        headers = [f"α {p.level:g}" for p in results[0].brightness] + [
            f"{p.level:.0%} hidden" for p in results[0].occlusion
        ]
        for crop, shares in [*zip(CROPS, kept, strict=True), ("**mean**", kept.mean(0))]:
            cells = {header: f"{share:.0%}" for header, share in zip(headers, shares, strict=True)}
            yield {"Model": title, "Crop": crop} | {
                h: c for h, c in cells.items() if h not in ("α 1", "0% hidden")
            }


def familiarity(photos: dict[str, list[Rgb]], pictures: list[Rgb]) -> Iterator[Row]:
    for crop in CROPS:
        groups = {
            "Own, dimmed to 0.3": [brighten(rgb, DIM) for rgb in photos[crop]],
            "Other crops": [
                rgb for other in CROPS if other != crop for rgb in photos[other][:: len(photos[other]) // 35]
            ],
            "Not a field": pictures,
        }
        for name, title in SHIPPED.items():
            detector = weedlens.load(name, crop)
            flagged = {group: f"{unfamiliar_share(detector, rgbs):.0%}" for group, rgbs in groups.items()}
            yield {"Crop": crop, "Model": title, "Own": f"{on_test(name, crop).unfamiliar:.0%}", **flagged}


def scale(photos: dict[str, list[Rgb]]) -> Iterator[Row]:
    for name, title in SHIPPED.items():
        pairs = {
            f"{across * down} {crop} pasted": pasted_counts(
                weedlens.load(name, crop), photos[crop][: across * down], across
            )
            for crop, (across, down) in FRAMES.items()
        }
        pairs |= {
            f"{crop} enlarged": enlarged_counts(weedlens.load(name, crop), photos[crop][:20])
            for crop in CROPS
        }
        yield {"Model": title, **{case: f"{found} / {parts}" for case, (found, parts) in pairs.items()}}


def precision(datasets: dict[str, Dataset]) -> Iterator[Row]:
    for crop in CROPS:
        for name, title in SHIPPED.items():
            exact = stress(weedlens.load(name, crop, "fp32"), datasets[crop], "test", [DIM, 1], []).brightness
            fast = {
                p.level: p.scores.map50
                for p in Stress.model_validate(stored(name, crop, "stress")).brightness
            }
            dim, plain = (f"{fast[point.level] - point.scores.map50:+.3f}" for point in exact)
            engine = weedlens.load(name, crop).device
            yield {
                "Crop": crop,
                "Model": title,
                "Default engine": engine,
                "Less fp32": plain,
                "Dimmed to 0.3": dim,
            }


def stages() -> Iterator[Row]:
    for name, title in SHIPPED.items():
        for stage in read_model(model_path(name)).description.training:
            yield {
                "Model": title,
                "Stage": SHIPPED[stage["architecture"]],
                "Images seen": f"{stage['images_seen']:,}",
                "Minutes": f"{stage['minutes']:.0f}",
                "Hardware": stage["hardware"],
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("pictures", type=Path)
    arguments = parser.parse_args()
    datasets = {crop: open_dataset(arguments.data / crop) for crop in CROPS}
    photos = {
        crop: [weedlens.read_photo(e.path).rgb for e in datasets[crop].splits["test"]] for crop in CROPS
    }
    pictures = [weedlens.read_photo(found.path).rgb for found in find_photos([arguments.pictures])]
    write_figure("README.md", "headline", markdown_table(list(headline())))
    tables = {
        "accuracy": accuracy(),
        "counts": counts(),
        "steadiness": steadiness(),
        "stages": stages(),
        "familiarity": familiarity(photos, pictures),
        "scale": scale(photos),
        "precision": precision(datasets),
    }
    for name, rows in tables.items():
        write_figure(CARD, name, markdown_table(list(rows)))


if __name__ == "__main__":
    main()
