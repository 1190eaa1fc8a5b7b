"""Heatmaps beside stock pytorch-grad-cam, on the same network, layer, method and input.

python -m benchmarks.heatmap_speed SOY_DATASET
"""

import argparse
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pytorch_grad_cam
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import weedlens
from benchmarks.peers import give_all_cores
from benchmarks.timing import print_machine, print_times, race
from weedlens.datasets.opening import open_dataset
from weedlens.detection.framing import Framing
from weedlens.heatmaps.choices import DEFAULT_LAYER, DEFAULT_METHOD, METHODS
from weedlens.heatmaps.explaining import Explanation
from weedlens.models.shipped import SHIPPED

PLANTS = 6


class Scores(nn.Module):
    """The network with the one output that pytorch-grad-cam expects."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> Tensor:
        return self.network(images)["scores"]


def stock(detector: weedlens.Detector, method: str, layer: str) -> Callable[[Path], NDArray[np.float32]]:
    """File to map of the best-scoring cell. It does no detection, which favours it."""
    network = detector.model.network()
    layers = [network.model[index] for index in network.landmarks[layer]]
    cam = getattr(pytorch_grad_cam, METHODS[method].library_class)(Scores(network), layers)

    def explain(path: Path) -> NDArray[np.float32]:
        photo = weedlens.read_photo(path)
        (tile,) = Framing.close_up(photo.size_wh, detector.input_size).tiles(photo.rgb)
        images = torch.tensor(detector.prepare(tile)).permute(2, 0, 1).contiguous()[None] / 255
        return cam(images, [lambda scores: scores[detector.class_slice].max()])[0]

    return explain


def time_model(detector: weedlens.Detector, photos: list[Path], method: str, layer: str, rounds: int) -> None:
    def ours(path: Path, plant: int = 0) -> NDArray[np.float32]:
        return detector.explain(path, plant, method=method, layer=layer, view="close-up")

    peer, title = stock(detector, method, layer), f"{detector.name}, {method}, {layer}"
    # Each photo differs from the one before, the warm-up call's included, so none is remembered.
    turns = cycle(photos)
    first = race({"weedlens": lambda _: ours(next(turns)), "stock": peer}, photos, rounds)
    print_times(f"{title}: first heatmap, file to map", first)
    again = {"weedlens": lambda plant: ours(photos[0], plant), "stock": lambda _: peer(photos[0])}
    print_times(f"{title}: another plant", race(again, range(1, PLANTS), rounds))

    likeness = []
    for path in photos:
        plants = detector.detect(path, "close-up")
        fast, precise = (Explanation(detector, path, plants, precise) for precise in (False, True))
        for plant in range(PLANTS):
            maps = [source.heatmap(plant, None, method, layer).ravel() for source in (fast, precise)]
            likeness.append(np.corrcoef(maps).min())
    print(f"  Correlation with the fp32 map: median {np.median(likeness):.4f}, least {min(likeness):.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", nargs="+", default=list(SHIPPED))
    parser.add_argument("--method", default=DEFAULT_METHOD)
    parser.add_argument("--layer", default=DEFAULT_LAYER)
    parser.add_argument("--photos", type=int, default=6, help="at least 2")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print_machine()
    give_all_cores()
    dataset = open_dataset(arguments.data)
    for model in arguments.models:
        detector = weedlens.load(model, dataset.name)
        paths = (example.path for example in dataset.splits["test"][::3])
        crowded = (path for path in paths if len(detector.detect(path, "close-up")) >= PLANTS)
        photos = list(islice(crowded, max(2, arguments.photos)))
        time_model(detector, photos, arguments.method, arguments.layer, arguments.rounds)


if __name__ == "__main__":
    main()
