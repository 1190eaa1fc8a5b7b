"""Copies the rice dataset with many more `train` photos, made from its masks.

python -m benchmarks.replant_rice OUT RICE MASKS

A rice box is a group of leaves that lie close together, and 136 photos are too few to learn where a group
ends. So training photos are turned, leaves are moved between them, and the boxes are worked out again.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from weedlens.datasets.dataset import Example
from weedlens.datasets.opening import open_dataset
from weedlens.datasets.writing import save_jpeg, write_yolo
from weedlens.photos.pixels import resize
from weedlens.photos.reader import read_photo

PHOTOS, MOST_LEAVES, WEED = 1500, 4, 3
# At half size, the rule that made the dataset's own boxes.
SIZE_WH, OPENING_PX, GROUPING_PX, LEAST_PIXELS = (456, 512), 5, 25, 200

Layers = NDArray[np.uint8]  # red, green, blue, and 255 on the weeds


def disc(diameter_px: int) -> Layers:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter_px, diameter_px)))


def pieces(weeds: Layers, within_px: int) -> list[Layers]:
    """A mask for each group of weed pixels."""
    opened = cv2.morphologyEx((weeds > 127).astype(np.uint8), cv2.MORPH_OPEN, disc(OPENING_PX))
    count, groups = cv2.connectedComponents(cv2.dilate(opened, disc(within_px)))
    masks = (np.asarray(opened * (groups == group), np.uint8) for group in range(1, count))
    return [mask for mask in masks if mask.sum() >= LEAST_PIXELS]


def boxes_of(weeds: Layers) -> NDArray[np.float32]:
    xywh = np.reshape([cv2.boundingRect(mask) for mask in pieces(weeds, GROUPING_PX)], (-1, 4))
    return np.asarray(np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]]) / (SIZE_WH * 2), np.float32)


def moved(rng: np.random.Generator, layers: Layers, source_xy: NDArray[np.float64], border: int) -> Layers:
    """Mirrored, turned and zoomed about `source_xy`, which lands anywhere."""
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), rng.uniform(0.8, 1.25))[:, :2]
    turn = turn * [rng.choice([-1, 1]), 1]
    matrix = np.column_stack([turn, rng.uniform(0, SIZE_WH) - turn @ source_xy])
    return np.asarray(cv2.warpAffine(layers, matrix, SIZE_WH, borderMode=border))


def replanted(rng: np.random.Generator, photos: list[Layers], leaves: list[Layers]) -> Layers:
    spot = rng.uniform(0.25, 0.75, 2) * SIZE_WH
    photo = moved(rng, photos[rng.integers(len(photos))], spot, cv2.BORDER_REFLECT)
    for index in rng.integers(len(leaves), size=rng.integers(MOST_LEAVES + 1)):
        leaf = moved(rng, leaves[index], np.divide(leaves[index].shape[1::-1], 2), cv2.BORDER_CONSTANT)
        # The masks stop a little short of a leaf's edge.
        alpha = cv2.GaussianBlur(cv2.dilate(leaf[..., 3], disc(3)), (3, 3), 0).astype(np.float32) / 255
        photo = np.asarray(cv2.blendLinear(leaf, photo, alpha, 1 - alpha))
    return photo


def whole_leaves(photo: Layers) -> list[Layers]:
    leaves, margin = [], 4
    for mask in pieces(photo[..., 3], 5):
        x, y, width, height = cv2.boundingRect(mask)
        if min(x, y, SIZE_WH[0] - x - width, SIZE_WH[1] - y - height) >= margin:
            layers = np.dstack([photo[..., :3], 255 * mask])
            leaves.append(layers[y - margin : y + height + margin, x - margin : x + width + margin].copy())
    return leaves


def main(out: Path, data: Path, masks: Path) -> None:
    dataset, rng, photos = open_dataset(data), np.random.default_rng(0), []
    for example in dataset.splits["train"]:
        if (mask := masks / f"{example.path.stem}.png").exists():  # A drawn scene has none.
            weeds = (np.asarray(Image.open(mask)) == WEED).astype(np.uint8) * 255
            photos.append(resize(np.dstack([read_photo(example.path).rgb, weeds]), SIZE_WH))
    leaves, examples = [leaf for photo in photos for leaf in whole_leaves(photo)], []
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(PHOTOS):
            photo, path = replanted(rng, photos, leaves), Path(scratch) / f"replanted-{number}.jpg"
            save_jpeg(photo[..., :3], path)
            boxes = boxes_of(photo[..., 3])
            examples.append(Example(path, boxes, np.zeros(len(boxes), np.int64)))
        # The real photos keep a fifth of the places, and the drawn scenes their share among them.
        train = (*dataset.splits["train"] * 3, *examples)
        write_yolo(replace(dataset, splits={**dataset.splits, "train": train}), out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
