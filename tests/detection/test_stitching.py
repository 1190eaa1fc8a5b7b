import numpy as np
import pytest

from weedlens.detection.decoding import Found
from weedlens.detection.framing import Framing
from weedlens.detection.stitching import stitch

FRAMING = Framing.wide((1728, 1184), 640, 2.7)  # 3 × 2 tiles; they overlap at x 544–640 and y 544–640


def seen_perfectly(plants, framing=FRAMING):
    """What a flawless network would report in each tile: the visible part of every plant."""
    plants, found = np.array(plants, np.float32).reshape(-1, 4), []
    for tile in framing.tiles_xyxy:
        parts = plants.clip(np.tile(tile[:2], 2), np.tile(tile[2:], 2)) - np.tile(tile[:2], 2)
        parts = parts[(parts[:, 2:] - parts[:, :2]).min(1) >= 2].astype(np.float32)
        found.append(Found(parts, np.full(len(parts), 0.9, np.float32), np.zeros(len(parts), np.int64)))
    return found


@pytest.mark.parametrize(
    "plants",
    [
        pytest.param([], id="none"),
        pytest.param([[570, 100, 610, 140]], id="inside an overlap"),
        pytest.param([[620, 100, 680, 140]], id="on a seam"),
        pytest.param([[500, 500, 700, 700]], id="on a corner"),
        pytest.param([[100, 200, 1700, 300]], id="across three tiles"),
        pytest.param([[300, 300, 900, 900], [575, 400, 600, 425]], id="seedling under a big plant"),
        pytest.param([[500, 100, 590, 200], [592, 100, 700, 200]], id="neighbours that meet in an overlap"),
    ],
)
def test_each_plant_comes_out_once_and_whole(plants):
    assert sorted(stitch(seen_perfectly(plants), FRAMING.tiles_xyxy).xyxy.tolist()) == sorted(plants)


def test_a_crowded_field_has_no_cap_on_its_count():
    corners = np.stack(np.meshgrid(np.arange(5, 1680, 37), np.arange(5, 1140, 37)), -1).reshape(-1, 2)
    plants = np.hstack([corners, corners + np.random.default_rng(0).integers(10, 35, corners.shape)])
    assert len(plants) > 1400
    assert sorted(stitch(seen_perfectly(plants), FRAMING.tiles_xyxy).xyxy.tolist()) == sorted(plants.tolist())


def test_tiles_that_disagree_on_the_class_give_one_plant_of_the_surer():
    found = seen_perfectly([[570, 100, 610, 140]])
    found[1] = found[1]._replace(confidence=np.float32([0.95]), class_ids=np.array([2]))
    assert stitch(found, FRAMING.tiles_xyxy).class_ids.tolist() == [2]


def test_tiles_cover_any_photo_and_overlap():
    rng = np.random.default_rng(0)
    for _ in range(200):
        size_wh = tuple(int(side) for side in np.exp(rng.uniform(0, 9.5, 2)).astype(int))
        framing = Framing.wide(size_wh, int(rng.choice([256, 640, 1024])), rng.uniform(1, 10))
        for axis in (0, 1):
            starts, side = np.unique(framing.tiles_xyxy[:, axis]), framing.tile_wh[axis]
            assert side % 32 == 0 and starts[0] == 0 and starts[-1] + side == framing.canvas_wh[axis]
            assert (np.diff(starts) <= side - 95).all()
