"""The shipped weights on real photos, through the default detector."""

from functools import cache
from pathlib import Path

import pytest

import weedlens
from benchmarks.model_checks import enlarged_counts, pasted_counts, unfamiliar_share
from weedlens.datasets.opening import open_dataset
from weedlens.evaluation.matching import match
from weedlens.evaluation.scoring import Scores, score
from weedlens.models.shipped import SHIPPED, WEIGHTS_DIR
from weedlens.photos.pixels import brighten
from weedlens.photos.scene import draw_scene
from weedlens_app.score_figures import with_interval

CROPS = ("rice", "sesame", "soy")
OTHER_ENGINE = 0.015  # The card was measured with one CPU's engine; another rounds differently.

dataset_at = cache(open_dataset)


def photos_of(folder, rows):
    return [weedlens.read_photo(example.path).rgb for example in dataset_at(folder).splits["test"][rows]]


def test_the_weights_fit_in_45_mb():
    assert sum(path.stat().st_size for path in WEIGHTS_DIR.rglob("*")) < 45e6


@pytest.mark.parametrize("crop", CROPS)
@pytest.mark.parametrize("name", SHIPPED)
def test_the_card_gives_the_scores_in_the_file(name, crop):
    stated = with_interval(Scores.model_validate(weedlens.load(name, crop).crop.scores["test"]))
    rows = Path(WEIGHTS_DIR / "README.md").read_text("utf-8").splitlines()
    assert any(row.startswith(f"| {crop} | {SHIPPED[name]} |") and stated in row for row in rows)


@pytest.mark.parametrize("crop", CROPS)
@pytest.mark.parametrize("name", SHIPPED)
def test_a_model_scores_what_its_card_says(field_data, name, crop):
    detector = weedlens.load(name, crop)
    scores = score(detector, dataset_at(field_data / crop), "test")
    assert scores.map50 >= detector.crop.scores["test"]["map50"] - OTHER_ENGINE
    assert scores.map50 >= {"sesame": 0.84, "rice": 0.56, "soy": 0.31}[crop]
    assert scores.unfamiliar <= 0.05


@pytest.mark.parametrize("crop", CROPS)
def test_other_crops_are_unfamiliar_and_dim_photos_are_not(field_data, crop):
    detector = weedlens.load("yef", crop)
    others = [
        rgb for other in CROPS if other != crop for rgb in photos_of(field_data / other, slice(0, 35, 2))
    ]
    assert unfamiliar_share(detector, others) >= 0.9
    assert (
        unfamiliar_share(detector, [brighten(rgb, 0.3) for rgb in photos_of(field_data / crop, slice(60))])
        <= 0.05
    )


@pytest.mark.parametrize(
    ("crop", "across", "down", "starts"), [("soy", 6, 4, [0]), ("rice", 4, 3, [0, 12, 23])]
)
def test_wide_frames_count_as_the_sum_of_their_parts(field_data, crop, across, down, starts):
    """One rice frame has some 30 boxes, and a few near the threshold can move its count by a fifth."""
    frames = [photos_of(field_data / crop, slice(start, start + across * down)) for start in starts]
    counts = [pasted_counts(weedlens.load(crop=crop), frame, across) for frame in frames]
    found, parts = map(sum, zip(*counts, strict=True))
    assert parts > 10 and found == pytest.approx(parts, rel={"soy": 0.1, "rice": 0.15}[crop])


@pytest.mark.parametrize("crop", CROPS)
def test_the_default_model_knows_the_drawn_examples(crop):
    scene = draw_scene(crop)
    plants = weedlens.load(crop=crop).detect(scene.rgb)
    matches = match(plants.xyxy, None, scene.xyxy_px, None)
    right = sum(
        scene.labels[at] == label for at, label in zip(matches, plants.labels, strict=True) if at >= 0
    )
    assert right >= 0.9 * max(len(plants), len(scene.labels)) and not plants.unfamiliar


def test_close_ups_of_small_plants_are_not_taken_for_wide_frames(field_data):
    detector = weedlens.load(crop="sesame")
    views = [detector.detect(rgb).view for rgb in photos_of(field_data / "sesame", slice(None))]
    assert views.count("wide") <= 0.02 * len(views)


@pytest.mark.parametrize("crop", CROPS)
def test_an_enlarged_close_up_is_not_chopped_up(field_data, crop):
    found, original = enlarged_counts(weedlens.load(crop=crop), photos_of(field_data / crop, slice(20)))
    assert original > 10 and found == pytest.approx(original, rel=0.1)
