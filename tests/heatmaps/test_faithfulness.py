from itertools import islice

import numpy as np
import pytest

import weedlens
from weedlens.datasets.opening import open_dataset
from weedlens.heatmaps.choices import DEFAULT_LAYER, DEFAULT_METHOD
from weedlens.heatmaps.faithfulness import (
    centre_blob,
    hide_hottest,
    method_map,
    randomised,
    rank_correlation,
    try_maps,
)


def test_exactly_the_hottest_tenth_of_the_box_is_hidden():
    canvas = np.zeros((40, 40, 3), np.uint8)
    canvas[:20] = 200
    hidden = hide_hottest(canvas, np.s_[5:15, 10:30], np.tile(np.arange(20.0), (10, 1)))
    expected = canvas.copy()
    expected[5:15, 28:30] = 100
    np.testing.assert_array_equal(hidden, expected)


@pytest.mark.parametrize(("other", "expected"), [([0, 0, 0], 0), ([1, 4, 90], 1), ([3, 1, 2], -0.5)])
def test_likeness_is_by_rank(other, expected):
    assert rank_correlation(np.array([[1, 2, 3]]), np.array([other])) == pytest.approx(expected)


def test_the_default_map_is_faithful_on_field_photos_and_the_blob_is_found_out(field_data):
    detector, rng = weedlens.load("yolov8n", "rice"), np.random.default_rng(0)
    makers = {"default": method_map(DEFAULT_METHOD, DEFAULT_LAYER), "blob": centre_blob}
    photos = (weedlens.read_photo(one.path).rgb for one in open_dataset(field_data / "rice").splits["val"])
    crowded = ((rgb, plants) for rgb in photos if len(plants := detector.detect(rgb, "close-up")) > 1)
    scrambled = randomised(detector)
    runs = [try_maps(detector, scrambled, *pair, np.arange(2), makers, rng) for pair in islice(crowded, 8)]

    def mean(name, field):
        return np.mean([getattr(trial, field) for run in runs for trial in run[name]])

    assert mean("default", "points") >= 0.8
    assert mean("default", "hottest_drop") > mean("default", "random_drop")
    assert mean("default", "likeness") < 0.5
    assert mean("blob", "likeness") == pytest.approx(1)
