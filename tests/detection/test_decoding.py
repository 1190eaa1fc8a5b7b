import numpy as np

from weedlens.detection.decoding import Candidates, decode


def candidates(*rows):
    """Rows of cell, class scores, and the four sides' distances in strides."""
    boxes = np.full((len(rows), 4, 16), -50, np.float32)
    for index, (_, _, sides) in enumerate(rows):
        boxes[index, range(4), sides] = 50
    scores = np.array([row[1] for row in rows], np.float32).reshape(len(rows), 2)
    return Candidates(
        np.array([row[0] for row in rows], int), np.log(scores / (1 - scores)), boxes.reshape(-1, 64)
    )


def test_no_candidates_give_no_plants():
    assert decode(candidates(), (64, 32), 0.25).xyxy.shape == (0, 4)


def test_a_cell_gives_its_box_in_pixels():
    # In a 64 × 32 tile, cell 11 is column 3 of row 1 at stride 8, so its centre is (28, 12).
    found = decode(candidates((11, [0.1, 0.8], [2, 1, 3, 2])), (64, 32), 0.25)
    np.testing.assert_allclose(found.xyxy, [[12, 4, 52, 28]], atol=1e-4)
    assert found.class_ids.tolist() == [1]
    np.testing.assert_allclose(found.confidence, [0.8], atol=1e-6)


def test_one_plant_is_never_both_crop_and_weed():
    found = decode(candidates((11, [0.6, 0.1], [2, 1, 3, 2]), (12, [0.1, 0.7], [3, 1, 2, 2])), (64, 32), 0.25)
    assert found.class_ids.tolist() == [1]


def test_a_tile_has_no_cap_on_its_count():
    cells = [row * 80 + column for row in range(1, 80, 3) for column in range(1, 80, 3)]
    found = decode(candidates(*((cell, [0.9, 0.1], [1, 1, 1, 1]) for cell in cells)), (640, 640), 0.25)
    assert len(found.xyxy) == 27 * 27
