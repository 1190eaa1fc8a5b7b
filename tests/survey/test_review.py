import csv
import io

import cv2
import numpy as np
import pytest
from PIL import Image

from survey.painted import SKY, PaintDetector, box, edit, painted, use
from weedlens import WeedlensError
from weedlens.models.description import PlantClass
from weedlens.photos.finding import find_photos
from weedlens.survey.answers import Answers
from weedlens.survey.batch import detect_photos
from weedlens.survey.doubts import doubtful_first, doubts
from weedlens.survey.edits import Conflict
from weedlens.survey.exports import csv_tables
from weedlens.survey.intake import add_photos
from weedlens.survey.scanning import choice_of, scan


@pytest.fixture
def visit(make_visit):
    return make_visit({"a.png": painted(4, 1), "b.png": painted(1, seed=1)})


def statuses(review):
    return [(plant.label, plant.status) for plant in sorted(review.plants, key=lambda plant: plant.xyxy)]


def correct(visit):
    edit(visit, 1, key=0, kept=False)
    edit(visit, 1, key=1, label="maize")
    edit(visit, 1, key=2, xyxy=(70, 70, 90, 90))
    return edit(visit, 1, key="drawn/1", label="dock", xyxy=box(5))


CORRECTED = [
    ("dock", "rejected"),
    ("maize", "changed"),
    ("dock", "changed"),
    ("dock", "suggested"),
    ("maize", "suggested"),
    ("dock", "added"),
]


def test_the_models_result_stays_beside_the_corrected_one(visit):
    review = correct(visit)
    assert statuses(review) == CORRECTED
    assert (review.counts, review.model_counts) == ({"dock": 3, "maize": 2}, {"dock": 4, "maize": 1})
    assert [(change.reviewer, change.summary) for change in review.history[:2]] == [
        ("Ana", "rejected dock"),
        ("Ana", "relabelled dock as maize"),
    ]


def test_corrections_outlast_a_new_threshold_a_new_model_and_no_model(visit):
    correct(visit)
    visit.configure(confidence=0.95)
    assert statuses(visit.review(1)) == [row for row in CORRECTED if row[1] != "suggested"]
    visit.configure(confidence=None)
    use(visit, PaintDetector("other", shift=2))
    assert statuses(visit.review(1)) == CORRECTED  # The new boxes of the same plants do not come back.
    visit.configure(model=None)
    assert edit(visit, 1, "check").stop.counts == {"dock": 2, "maize": 1}


def test_a_checked_photo_keeps_what_was_on_the_screen(visit):
    visit.configure(confidence=0.75)
    shown = [plant.key for plant in visit.review(1).plants]
    visit.configure(confidence=0.1)  # Someone else, just before the check.
    edit(visit, 1, "check", shown=shown)
    use(visit, PaintDetector("other", shift=15))
    assert statuses(visit.review(1)) == [("dock", "accepted")] * 2


def test_undo_walks_back_through_ones_own_changes(visit):
    correct(visit)
    edit(visit, 1, "note", by="Ben", text="wet")
    edit(visit, 1, "check")
    assert statuses(edit(visit, 1, "undo")) == CORRECTED
    for _ in range(4):
        review = edit(visit, 1, "undo")
    assert not review.corrections.plants and review.corrections.note == "wet" and len(review.history) == 11
    with pytest.raises(WeedlensError, match="no change to undo"):
        edit(visit, 1, "undo")


def test_two_reviewers_merge_on_different_plants_and_never_overwrite_each_other(visit):
    edit(visit, 1, key=0, kept=False)
    edit(visit, 1, "note", text="Ana's")
    edit(visit, 1, by="Ben", seen=0, key=1, label="maize")
    for stale in [{"key": 0, "label": "maize"}, {"action": "note", "text": "Ben's"}, {"action": "check"}]:
        with pytest.raises(Conflict, match="Ana just"):
            edit(visit, 1, by="Ben", seen=0, **stale)
    assert statuses(visit.review(1))[:2] == CORRECTED[:2]
    edit(visit, 1, key=1, kept=False)
    with pytest.raises(Conflict, match="cannot be undone"):
        edit(visit, 1, "undo", by="Ben")


def test_only_plants_whose_centre_is_in_the_frame_count(visit):
    # In any order. It holds the centres at x = 50 and 80, and a part of the boxes on either side.
    review = edit(visit, 1, "frame", corners=[(0.12, 0.1), (0.53, 0.9), (0.53, 0.1), (0.12, 0.9)])
    assert (review.stop.counts, review.area_m2) == ({"dock": 2, "maize": 0}, 0.25)
    assert review.green_cover_pct == pytest.approx(100 * 20 * (6 + 20 + 20 + 6) / (82 * 80), abs=0.6)
    assert edit(visit, 1, "scale", scale={"kind": "frame", "value": 0.5}).area_m2 == 0.5
    assert visit.review(2).area_m2 is None


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"action": "frame", "corners": [(0, 0), (1, 0), (0.5, 1), (0.5, 0.2)]}, "do not make a frame"),
        ({"key": "drawn/1", "label": "dock", "xyxy": (300, 0, 400, 50)}, "outside the photo"),
        ({"key": "drawn/1", "label": "dock", "xyxy": (0, 0, float("nan"), 50)}, "finite"),
        ({"key": 0, "label": "oak"}, "no class"),
        ({"key": 99}, "have changed"),
    ],
)
def test_an_impossible_edit_is_refused_and_saves_nothing(visit, fields, cause):
    with pytest.raises(WeedlensError, match=cause):
        edit(visit, 1, **fields)
    assert not visit.review(1).history


def test_a_class_that_the_model_does_not_know_is_not_absent_from_unchecked_photos(visit):
    visit.configure(scale={"kind": "area", "value": 1})
    assert visit.add_class(" sedge ") == visit.add_class("SEDGE") == PlantClass(name="sedge", role="weed")
    edit(visit, 2, key="drawn/1", label="sedge", xyxy=box(3))
    edit(visit, 2, "check")
    densities = {s.plant.name: s.density.per_m2 for s in Answers.of(visit).species}
    assert densities == {"all weeds": 3, "dock": 2.5, "sedge": 1, "maize": 0.5}
    assert any("does not look for sedge" in caution for caution in Answers.of(visit).cautions)
    with pytest.raises(WeedlensError, match=r"used on b\.png"):
        visit.remove_class("sedge")


def test_an_unchecked_visit_gives_the_numbers_of_the_command(make_visit, tmp_path):
    files = {"a.png": painted(5, 1), "b.png": painted(1), "c.png": painted(), "sky.png": painted(ground=SKY)}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    detect_photos(PaintDetector(), find_photos([tmp_path]), tmp_path / "out", area_m2=0.3)
    tables = csv_tables(Answers.of(make_visit(files, scale={"kind": "area", "value": 0.3})))
    for name, columns in [("summary.csv", 12), ("detections.csv", 8)]:
        texts = tables[name], (tmp_path / "out" / name).read_text()
        ours, theirs = (sorted(row[:columns] for row in csv.reader(text.splitlines())) for text in texts)
        assert ours == theirs


def test_the_gallery_puts_the_doubtful_first_and_marks_duplicates(make_visit):
    def again(data, change):
        Image.fromarray(change(np.asarray(Image.open(io.BytesIO(data))))).save(file := io.BytesIO(), "PNG")
        return file.getvalue()

    files = {
        "plain.png": painted(1),
        "done.png": painted(2, ground=SKY, seed=1),
        "disputed.png": painted(3, seed=2),
        "blurred.png": again(painted(0, 2), lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 4)),
        "odd.png": painted(5, ground=SKY, seed=3),
        "copy.png": again(painted(1), lambda rgb: cv2.resize(rgb, (400, 200)) // 2),
    }
    visit = make_visit(files)
    edit(visit, 2, "check")
    second = PaintDetector("second")
    second.detect = lambda photo, *_, **__: PaintDetector(shift=50 * (photo.name == "disputed.png")).detect(
        photo
    )
    first = PaintDetector("first")
    visit.configure(model=choice_of(first.model, first.crop, "first"))
    scan(visit, first, second)
    ordered = doubtful_first(visit.reviews())
    assert [review.photo.name[:-4] for review in ordered] == [
        "odd",
        "blurred",
        "disputed",
        "plain",
        "copy",
        "done",
    ]
    assert [list(doubts(review)) for review in ordered[:4]] == [
        ["unfamiliar"],
        ["blurred"],
        ["models disagree"],
        [],
    ]
    assert [review.photo.duplicate_of for review in ordered] == [None] * 4 + ["plain.png", None]
    edit(visit, 6, "check")
    assert [review.photo.name for review in Answers.of(visit).duplicates] == ["plain.png"]
    visit.configure(confidence=0.88)
    assert list(doubts(visit.review(1))) == ["low confidence"]


def test_the_same_file_again_is_skipped_and_another_of_the_same_name_is_kept(visit):
    arrivals = [("a.png", lambda: painted(4, 1)), ("a.png", lambda: painted(2)), ("bad.png", lambda: b"no")]
    assert list(add_photos(visit, arrivals)) == ["there already", "added", "refused"]
    assert [review.photo.name for review in visit.reviews()] == ["a.png", "b.png", "a (2).png"]
    assert list(visit.refusals()) == ["bad.png"]
    answers = Answers.of(visit)
    assert answers.species[0].stops == 2 and "1 photo that no model or person" in " ".join(answers.cautions)


def test_a_copy_of_a_photo_that_was_renamed_on_arrival_is_a_duplicate(visit):
    other = painted(0, 3, seed=7)
    list(add_photos(visit, [("a.png", lambda: other), ("copy.png", lambda: other)]))
    assert [review.photo.duplicate_of for review in visit.reviews()[2:]] == [None, "a (2).png"]
