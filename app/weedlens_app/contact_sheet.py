"""A dataset at a glance: some of its photos with their boxes, for spotting labels that are off."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from weedlens import WeedlensError
from weedlens.datasets.dataset import Dataset, Example
from weedlens.models.description import PlantClass
from weedlens.photos.pixels import fit
from weedlens.photos.reader import read_photo
from weedlens_app.annotating import annotate
from weedlens_app.colours import INK

COLUMNS, CELL_PX, CAPTION_PX, GAP_PX = 6, 320, 20, 6


def varied_examples(dataset: Dataset, count: int = 4 * COLUMNS) -> list[Example]:
    """Photos taken from each class in turn, and from those with no box, so that rare classes show."""
    examples = dataset.examples
    shuffled = [examples[index] for index in np.random.default_rng(0).permutation(len(examples))]
    piles = [
        [e for e in shuffled if class_id in e.class_ids][:count] for class_id in range(len(dataset.classes))
    ]
    piles.append([example for example in shuffled if not len(example.class_ids)])
    dealt = (pile[turn] for turn in range(count) for pile in piles if turn < len(pile))
    return list(dict.fromkeys(dealt))[:count]


def contact_sheet(dataset: Dataset, examples: Sequence[Example]) -> Image.Image:
    classes = [
        PlantClass(name=name, role=role) for name, role in zip(dataset.classes, dataset.roles, strict=True)
    ]
    step_x, step_y, rows = CELL_PX + GAP_PX, CELL_PX + CAPTION_PX + GAP_PX, -(-len(examples) // COLUMNS)
    sheet = Image.new("RGB", (min(len(examples), COLUMNS) * step_x + GAP_PX, rows * step_y + GAP_PX), INK)
    for index, example in enumerate(examples):
        cell, caption = Image.new("RGB", (CELL_PX, CELL_PX + CAPTION_PX), INK), example.path.name
        try:
            photo = read_photo(example.path, CELL_PX)
        except WeedlensError as error:
            caption = str(error)
        else:
            labels = [dataset.classes[class_id] for class_id in example.class_ids]
            picture = annotate(fit(photo.rgb, CELL_PX), (1, 1), example.xyxy_unit, labels, classes)
            cell.paste(Image.fromarray(picture), (0, CELL_PX - len(picture)))
            caption = photo.name
        ImageDraw.Draw(cell).text((2, CELL_PX + 3), caption, "white", ImageFont.load_default(13))
        sheet.paste(cell, (GAP_PX + index % COLUMNS * step_x, GAP_PX + index // COLUMNS * step_y))
    return sheet
