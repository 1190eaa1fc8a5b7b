from pathlib import Path

import numpy as np
import pytest
from faster_coco_eval import COCO, COCOeval_faster

from weedlens import WeedlensError
from weedlens.datasets.dataset import Dataset, Example
from weedlens.detection.decoding import Found
from weedlens.evaluation.outcomes import Outcome, examples_for
from weedlens.evaluation.scoring import confusion, score_predictions
from weedlens.models.description import PlantClass

CLASSES = (PlantClass(name="maize", role="crop"), PlantClass(name="dock", role="weed"))
A, B, C = [0, 0, 0.2, 0.2], [0.4, 0.4, 0.6, 0.6], [0.7, 0.7, 0.9, 0.9]


def outcome(truths, predictions):
    """Rows of (box, class) and of (box, class, confidence)."""
    predictions = sorted(predictions, key=lambda row: -row[2])

    def column(rows, index, dtype):
        return np.array([row[index] for row in rows], dtype)

    return Outcome(
        Example(Path("x"), column(truths, 0, np.float32).reshape(-1, 4), column(truths, 1, int)),
        Found(
            column(predictions, 0, np.float32).reshape(-1, 4),
            column(predictions, 2, np.float32),
            column(predictions, 1, int),
        ),
    )


def test_scores_match_a_case_worked_by_hand():
    outcomes = [
        outcome([(A, 1), (B, 1)], [(A, 1, 0.9), (C, 1, 0.8), (B, 1, 0.3)]),
        outcome([(A, 0), (B, 0)], [(A, 0, 0.9), (B, 1, 0.7)]),
        outcome([], []),
    ]
    scores = score_predictions(outcomes, CLASSES, 0.5)
    maize, dock = scores.classes
    assert (maize.precision, maize.recall, maize.map50) == pytest.approx((1, 0.5, 51 / 101))
    assert (dock.precision, dock.recall, dock.f1) == pytest.approx((1 / 3, 0.5, 0.4))
    assert dock.map50 == pytest.approx((51 + 50 * 0.5) / 101)
    assert (scores.count_error, scores.count_bias, scores.crop_called_weed) == pytest.approx(
        (1 / 3, 1 / 3, 0.5)
    )
    assert confusion(outcomes, 2, 0.5).tolist() == [[1, 1, 0], [0, 1, 1], [0, 1, 0]]


def noisy_outcomes(photos):
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(photos):
        corners = rng.uniform(0, 0.7, (rng.integers(0, 7), 2))
        truths = [(np.r_[corner, corner + rng.uniform(0.1, 0.3, 2)], rng.integers(2)) for corner in corners]
        guesses = [
            (box + rng.normal(0, 0.02, 4), label if rng.random() < 0.85 else 1 - label, rng.random())
            for box, label in truths
            for _ in range(rng.integers(0, 3))
        ]
        outcomes.append(outcome(truths, guesses))
    return outcomes


def test_map_agrees_with_coco():
    def row(image_id, box, label):
        x1, y1, x2, y2 = (1000 * box).tolist()
        return {
            "image_id": image_id,
            "category_id": int(label),
            "bbox": [x1, y1, x2 - x1, y2 - y1],
            "area": (x2 - x1) * (y2 - y1),
            "iscrowd": 0,
        }

    outcomes = noisy_outcomes(40)
    truths = [
        row(i, *pair)
        for i, o in enumerate(outcomes)
        for pair in zip(o.example.xyxy_unit, o.example.class_ids, strict=True)
    ]
    guesses = [
        row(i, box, label) | {"score": float(sure)}
        for i, o in enumerate(outcomes)
        for box, sure, label in zip(*o.found, strict=True)
    ]
    coco = COCO(
        {
            "images": [{"id": index} for index in range(40)],
            "categories": [{"id": 0}, {"id": 1}],
            "annotations": [truth | {"id": index + 1} for index, truth in enumerate(truths)],
        }
    )
    reference = COCOeval_faster(coco, coco.loadRes(guesses), "bbox")
    reference.run()
    scores = score_predictions(outcomes, CLASSES, 0.25)
    assert 0.1 < scores.map50 < 0.9
    assert (scores.map50_95, scores.map50) == pytest.approx(reference.stats[:2], abs=0.002)


def test_copies_of_a_photo_do_not_narrow_the_interval_when_grouped():
    outcomes = noisy_outcomes(15)
    once = np.ptp(score_predictions(outcomes, CLASSES, 0.25).map50_interval)
    grouped = np.ptp(score_predictions(outcomes * 9, CLASSES, 0.25, list(range(15)) * 9).map50_interval)
    ungrouped = np.ptp(score_predictions(outcomes * 9, CLASSES, 0.25).map50_interval)
    assert grouped == pytest.approx(once, rel=0.1)
    assert ungrouped == pytest.approx(once / 3, rel=0.3)


def test_classes_are_matched_by_name_and_not_by_number():
    examples = {"test": (outcome([(A, 0), (B, 1)], []).example,)}
    swapped = Dataset("field", ("Dock", "maize"), ("weed", "crop"), examples)
    assert examples_for(swapped, "test", CLASSES)[0].class_ids.tolist() == [1, 0]
    with pytest.raises(WeedlensError, match="has boxes of thistle"):
        examples_for(Dataset("field", ("thistle", "maize"), ("weed", "crop"), examples), "test", CLASSES)


def test_two_classes_that_differ_only_in_letter_case_stay_apart():
    names = ("Dock", "dock")
    dataset = Dataset("field", names, ("weed", "weed"), {"test": (outcome([(A, 0), (B, 1)], []).example,)})
    classes = [PlantClass(name=name, role="weed") for name in names]
    assert examples_for(dataset, "test", classes)[0].class_ids.tolist() == [0, 1]
