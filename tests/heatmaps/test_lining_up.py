import numpy as np
import pytest

from weedlens import WeedlensError
from weedlens.detection.framing import Framing
from weedlens.heatmaps import explaining
from weedlens.heatmaps.colouring import colour, legend_stops, overlay, stretch
from weedlens.heatmaps.explaining import Explanation

WIDE_WH = (2304, 1280)
WIDE = Framing("wide", (1152, 640), (640, 640))  # Its two tiles share the photo's x from 1024 to 1280.


def centre_of(heat, size_wh):
    heat = stretch(heat, size_wh)
    return [np.average(np.arange(side) + 0.5, weights=heat.sum(axis)) for axis, side in enumerate(size_wh)]


def hot(heat, plants):
    heat = stretch(heat, plants.size_wh)
    return [bool(heat[y1:y2, x1:x2].max() > 0.5) for x1, y1, x2, y2 in plants.xyxy.astype(int)]


@pytest.mark.parametrize(
    ("size_wh", "framing", "box"),
    [
        ((1000, 610), Framing.close_up((1000, 610), 320), (800, 102, 900, 203)),
        ((610, 1000), Framing.close_up((610, 1000), 320), (102, 800, 203, 900)),
        (WIDE_WH, WIDE, (2000, 96, 2064, 160)),
        (WIDE_WH, WIDE, (1120, 800, 1184, 864)),
        ((6016, 640), Framing("wide", (3008, 320), (640, 320)), (5600, 320, 5664, 384)),
    ],
    ids=["landscape", "portrait", "second tile", "in the overlap", "larger than the map"],
)
def test_a_plants_map_is_centred_on_it_and_not_on_its_twin(colour_detector, paint, size_wh, framing, box):
    rgb, plants = paint(size_wh, framing, [(32, 32, 132, 132), box], [0, 0])
    heat = Explanation(colour_detector, rgb, plants).heatmap(1)
    assert (heat.dtype, heat.min(), heat.max()) == (np.float32, 0, 1)
    assert centre_of(heat, size_wh) == pytest.approx(np.reshape(box, (2, 2)).mean(0), abs=4)


@pytest.fixture
def three(colour_detector, paint):
    boxes = [(96, 96, 160, 160), (400, 400, 464, 464), (2000, 96, 2064, 160)]
    return Explanation(colour_detector, *paint(WIDE_WH, WIDE, boxes, [0, 1, 0]))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [True, True, True]),
        ({"label": "green"}, [True, False, True]),
        ({"label": "blue"}, [False, True, False]),
        ({"plant": 2, "method": "layercam"}, [False, False, True]),
        ({"plant": 1, "method": "gradcam"}, [False, True, False]),
    ],
)
def test_the_target_decides_which_plants_are_hot(three, options, expected):
    assert hot(three.heatmap(**options), three.plants) == expected


def test_no_map_is_masked_to_its_box(colour_detector, paint):
    rgb, plants = paint((320, 320), Framing.close_up((320, 320), 320), [(32, 32, 64, 64)], [0])
    rgb[200:232, 200:232, 1] = 128
    assert Explanation(colour_detector, rgb, plants).heatmap(0, method="gradcam")[216, 216] == pytest.approx(
        0.5, abs=0.02
    )


def test_eigencam_is_blind_to_the_target(three):
    np.testing.assert_array_equal(three.heatmap(0, method="eigencam"), three.heatmap(1, method="eigencam"))


def test_a_layer_that_does_not_feed_the_plant_gives_zeros(three):
    assert not three.heatmap(0, layer="deep backbone").any()


def test_only_needed_tiles_run_and_each_only_once(three, monkeypatch):
    runs, trace = [], explaining.Trace
    monkeypatch.setattr(explaining, "Trace", lambda *parts: runs.append(1) or trace(*parts))
    three.heatmap(0), three.heatmap(1, method="layercam"), three.depth_strip(0)
    assert len(runs) == 1
    three.heatmap()
    assert len(runs) == 2


def test_changing_the_callers_array_afterwards_changes_no_map(colour_detector, paint):
    rgb, plants = paint((320, 320), Framing.close_up((320, 320), 320), [(32, 32, 64, 64)], [0])
    explanation = Explanation(colour_detector, rgb, plants)
    rgb[:] = 0
    assert hot(explanation.heatmap(0), plants) == [True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"plant": 3}, "no plant 3; choose from 0 to 2"),
        ({"plant": -1}, "no plant -1"),
        ({"plant": 0, "label": "blue"}, "not both"),
        ({"label": "red"}, "choose from green, blue"),
        ({"method": "magic"}, "no method 'magic'"),
        ({"layer": "EMA"}, "no layer 'EMA'; choose from shallow backbone"),
    ],
)
def test_a_bad_choice_is_named(three, options, message):
    with pytest.raises(WeedlensError, match=message):
        three.heatmap(**options)


@pytest.mark.parametrize(("boxes", "message"), [([], "No plant was"), ([(0, 0, 64, 64)], "No blue was")])
def test_no_detection_gives_a_message_and_no_map(colour_detector, paint, boxes, message):
    explanation = Explanation(colour_detector, *paint(WIDE_WH, WIDE, boxes, [0] * len(boxes)))
    with pytest.raises(WeedlensError, match=message):
        explanation.heatmap(label="blue")


def test_the_legend_has_the_overlays_colours_from_dark_to_light():
    stops = np.array([list(bytes.fromhex(stop[1:])) for stop in legend_stops(5)])
    assert (np.diff(stops @ [0.3, 0.59, 0.11]) > 0).all()
    ones, grey = np.ones((2, 2), np.float32), np.full((6, 4, 3), 100, np.uint8)
    assert colour(ones)[0, 0].tolist() == stops[-1].tolist()
    np.testing.assert_allclose(overlay(grey, ones, 0.25)[5, 3], 75 + stops[-1] / 4, atol=0.5)
