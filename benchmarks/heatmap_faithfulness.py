"""The faithfulness table of docs/heatmaps.md.

python -m benchmarks.heatmap_faithfulness RICE SESAME SOY [--split val] [--model yef]
"""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from itertools import islice
from pathlib import Path

import numpy as np

import weedlens
from benchmarks.figures import markdown_table, write_figure
from weedlens.datasets.dataset import Example
from weedlens.datasets.opening import open_dataset
from weedlens.heatmaps.choices import DEFAULT_LAYER, DEFAULT_METHOD, METHODS
from weedlens.heatmaps.faithfulness import MapMaker, Trial, centre_blob, method_map, randomised, try_maps
from weedlens.models.shipped import DEFAULT_MODEL

PLANTS_A_PHOTO = 3
OTHER_LAYERS = ("middle backbone", "neck", "head inputs")


def rows(methods: Sequence[str], layers: Sequence[str]) -> dict[str, MapMaker]:
    pairs = [(method, DEFAULT_LAYER) for method in methods] + [(DEFAULT_METHOD, layer) for layer in layers]
    makers = {}
    for method, layer in sorted(pairs, key=lambda pair: not METHODS[pair[0]].sees_target):
        control = "" if METHODS[method].sees_target else " (control)"
        makers[f"{METHODS[method].title}{control}, {layer}"] = method_map(method, layer)
    return {**makers, "Blob on the box's centre (control)": centre_blob}


def try_photos(
    detector: weedlens.Detector, examples: Sequence[Example], makers: Mapping[str, MapMaker], count: int
) -> dict[str, list[Trial]]:
    """Random plants of `count` random photos in which the detector finds several."""
    rng, scrambled = np.random.default_rng(0), randomised(detector)
    photos = (weedlens.read_photo(examples[index].path).rgb for index in rng.permutation(len(examples)))
    crowded = ((rgb, plants) for rgb in photos if len(plants := detector.detect(rgb, "close-up")) > 1)
    trials: dict[str, list[Trial]] = {name: [] for name in makers}
    for rgb, plants in islice(crowded, count):
        chosen = rng.permutation(len(plants))[:PLANTS_A_PHOTO]
        for name, more in try_maps(detector, scrambled, rgb, plants, chosen, makers, rng).items():
            trials[name] += more
    return trials


def checks(trials: Sequence[Trial]) -> dict[str, str]:
    points, hottest, chance, likeness = np.mean([astuple(trial) for trial in trials], 0)
    return {
        "Peak on the plant": f"{points:.0%}",
        "Hottest tenth": f"{hottest:.3f}",
        "Random tenth": f"{chance:.3f}",
        "Ratio": f"{hottest / chance:.1f}×",
        "Random weights": f"{likeness:.2f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--split", default="test")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--photos", type=int, default=10, help="of each crop")
    parser.add_argument("--methods", nargs="*", default=list(METHODS))
    parser.add_argument("--layers", nargs="*", default=OTHER_LAYERS, help="more for the default method")
    parser.add_argument("--write", action="store_true", help="put the tables in the docs")
    arguments = parser.parse_args()
    makers, by_crop = rows(arguments.methods, arguments.layers), {}
    for dataset in map(open_dataset, arguments.data):
        detector = weedlens.load(arguments.model, dataset.name)
        by_crop[dataset.name] = try_photos(
            detector, dataset.splits[arguments.split], makers, arguments.photos
        )
    default = next(iter(makers))
    tables = {
        "maps": [
            {"Map": name, **checks([t for trials in by_crop.values() for t in trials[name]])}
            for name in makers
        ],
        "crops": [
            {"Crop": crop, "Plants": str(len(trials[default])), **checks(trials[default])}
            for crop, trials in by_crop.items()
        ],
    }
    for name, table in tables.items():
        print(markdown_table(table), end="\n\n")
        if arguments.write:
            write_figure("docs/heatmaps.md", name, markdown_table(table))


if __name__ == "__main__":
    main()
