"""The lab's answers, from detectors that find squares of paint, so that every box is known."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from weedlens.detection.framing import Framing
from weedlens.detection.plants import UNFAMILIAR, Plants
from weedlens.models.description import Crop, PlantClass
from weedlens.photos.photo import Photo
from weedlens_app.lab.bench import Bench, Truth
from weedlens_app.lab.curves import curves
from weedlens_app.lab.looking import look
from weedlens_app.lab.questions import Question

CLASSES = (PlantClass(name="maize", role="crop"), PlantClass(name="dock", role="weed"))
# The photo is 640×320, and the network sees it at a tenth and a fifth of that: 64×64.
BOXES = [[40, 40, 120, 120], [200, 40, 280, 120], [360, 40, 440, 120], [520, 200, 600, 280]]
GREENS = [230, 204, 153, 51]  # confidences 0.9, 0.8, 0.6 and 0.2
MAIZE = 0  # The first square is the crop.


class Squares:
    """A square's confidence is its green. It is maize if it has blue in it."""

    device = "paper"

    def __init__(self, threshold=0.5, swapped=False, unfamiliar=False):
        self.threshold, self.swapped, self.unfamiliar, self.runs = threshold, swapped, unfamiliar, 0
        self.crop = Crop(name="maize", classes=CLASSES, input_size=64, scores={"test": {"map50": 0.876}})
        weights = {"conv.weight": np.zeros(1_200_000), "bn.running_var": np.zeros(900_000)}
        self.model = SimpleNamespace(weights=weights)

    def detect(self, photo, view, confidence):
        self.runs += 1
        framing = Framing("close-up", (64, 64), (64, 64))
        rgb = cv2.resize(photo.rgb, (64, 64), interpolation=cv2.INTER_NEAREST)
        count, parts, stats, _ = cv2.connectedComponentsWithStats((rgb[..., 1] > 0).astype(np.uint8))
        colours = np.array([rgb[parts == part].max(0) for part in range(1, count)]).reshape(-1, 3)
        xyxy = np.hstack([stats[1:, :2], stats[1:, :2] + stats[1:, 2:4]])
        class_ids = ((colours[:, 2] == 0) ^ self.swapped).astype(np.int64)
        boxes, scores = framing.to_photo(xyxy, photo.size_wh), np.float32(colours[:, 1] / 255)
        plants = Plants(boxes, scores, class_ids, CLASSES, photo.size_wh, framing, self.unfamiliar)
        return plants.select(np.argsort(-scores)).above(confidence)


@pytest.fixture
def bench():
    rgb = np.zeros((320, 640, 3), np.uint8)
    for index, ((x1, y1, x2, y2), green) in enumerate(zip(BOXES, GREENS, strict=True)):
        rgb[y1:y2, x1:x2] = (0, green, 200 * (index == MAIZE))
    return Bench(Photo(rgb, (640, 320)))


def ask(bench, detectors, answer=look, **controls):
    return answer(
        bench, detectors, Question(photo=bench.id, crop="maize", models=list(detectors), **controls)
    )


def tally(panel):
    return {entry["title"]: entry["count"] for entry in panel["key"] if entry["count"]}


def corners(panel):
    return [box["xyxy"] for box in panel["boxes"]]


def test_the_answer_counts_weeds_and_not_the_crop(bench):
    reply = ask(bench, {"A": Squares()})
    assert reply["answer"]["headline"] == "2 weeds"
    assert corners(reply["panels"][0]) == BOXES[:3]
    assert {"Weeds": "2", "Crop": "1", "Parameters": "1.2 M", "Test mAP50": "0.88"}.items() <= reply["facts"][
        0
    ].items()


@pytest.mark.parametrize(
    ("controls", "shown"),
    [
        ({"sensitivity": 0}, []),
        ({"sensitivity": 25}, BOXES[:2]),  # halfway from 0.5 to 0.95
        ({"sensitivity": 100}, BOXES),
        ({"hidden": ["dock"]}, BOXES[:1]),
    ],
)
@pytest.mark.parametrize("edit", [{}, {"brightness": 1.01}])
def test_sensitivity_and_class_filters_do_not_run_the_network(bench, controls, shown, edit):
    detector = Squares()
    ask(bench, {"A": detector}, edit=edit)
    runs = detector.runs
    assert corners(ask(bench, {"A": detector}, edit=edit, **controls)["panels"][0]) == shown
    assert detector.runs == runs


@pytest.mark.parametrize(
    ("edit", "marked"),
    [
        ({"brightness": 0.7}, {"kept": 2, "lost": 1}),
        ({"brightness": 0.1}, {"lost": 3}),
        ({"occlusion": 1}, {"lost": 3}),
        ({"occlusion": 1, "picked": [BOXES[1]]}, {"kept": 2, "lost": 1}),
    ],
)
def test_stress_marks_the_lost_and_never_reaches_the_count(bench, edit, marked):
    reply = ask(bench, {"A": Squares()}, edit=edit)
    assert tally(reply["panels"][0]) == marked
    assert (reply["answer"]["headline"], reply["facts"][0]["Weeds"]) == ("2 weeds", "2")


def test_glare_marks_the_gained(bench):
    reply = ask(bench, {"A": Squares(threshold=0.3)}, edit={"brightness": 2})
    assert [box["xyxy"] for box in reply["panels"][0]["boxes"] if "gained" in box["label"]] == BOXES[3:]


def test_all_models_get_the_same_occluders_and_the_viewer_gets_them_once(bench):
    detectors = {"A": Squares(0.85), "B": Squares(0.1)}
    occluders = ask(bench, detectors)["occluders"]
    assert [[*each["end"][0], *each["end"][2]] for each in occluders["each"]] == BOXES
    assert ask(bench, detectors, edit={"occlusion": 0.3}, occluders=occluders["name"])["occluders"] is None
    moved = ask(bench, detectors, edit={"seed": 1}, occluders=occluders["name"])["occluders"]
    assert moved["each"][0]["start"] != occluders["each"][0]["start"]


@pytest.mark.parametrize(
    ("others", "marked"),
    [
        ([Squares()], {"found by all": 3}),
        ([Squares(0.1)], {"found by all": 3, "found by one only": 1}),
        ([Squares(0.85), Squares(0.7)], {"found by all": 1, "found by two": 1, "found by one only": 1}),
        ([Squares(0.7, swapped=True)], {"labelled differently": 2, "found by one only": 1}),
    ],
)
def test_disagreement_marks_each_plant_once(bench, others, marked):
    detectors = dict(zip("ABC", [Squares(), *others], strict=False))
    [panel] = ask(bench, detectors, show="disagreement")["panels"]
    assert tally(panel) == marked


@pytest.mark.parametrize(
    ("rows", "labels", "marked"),
    [
        ([], [], {"false alarm": 3}),
        ([0, 1, 3], ["maize", "dock", "dock"], {"hit": 2, "missed": 1, "false alarm": 1}),
        ([0, 1, 2], ["dock", "dock", "dock"], {"hit": 2, "missed": 1, "false alarm": 1}),
    ],
)
def test_a_label_file_gives_hits_misses_and_false_alarms(bench, rows, labels, marked):
    bench.truth = Truth("maize", "a.txt", np.array(BOXES, float)[rows], labels)
    assert tally(ask(bench, {"A": Squares()}, show="labels")["panels"][0]) == marked


def test_labels_of_another_crop_are_not_used(bench):
    bench.truth = Truth("rice", "a.txt", np.array(BOXES, float), ["arrowhead"] * 4)
    assert ask(bench, {"A": Squares()}, show="labels")["labels"] == ""


@pytest.mark.parametrize(("threshold", "headline"), [(0.5, "2 weeds?"), (0.85, "Cannot tell")])
def test_an_unfamiliar_photo_is_never_called_free_of_weeds(bench, threshold, headline):
    reply = ask(bench, {"A": Squares(threshold, unfamiliar=True)})
    assert (reply["answer"]["headline"], reply["warning"]) == (headline, UNFAMILIAR)


def test_curves_follow_the_plants_that_stay(bench):
    reply = ask(bench, {"A": Squares(), "blind": Squares(0.99)}, curves, edit={"brightness": 0.3})
    ([brightness], [occlusion]) = (figure["data"] for figure in reply["figures"])
    shares = dict(zip(brightness["x"], brightness["y"], strict=True))
    assert (shares[0.5], shares[0.75], shares[1.0]) == (0, 2 * 2 / (2 + 3), 1)
    assert (occlusion["y"][0], occlusion["y"][-1]) == (1, 0)
    assert "blind" in reply["note"]
