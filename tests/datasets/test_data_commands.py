import csv

import pytest
from PIL import Image
from typer.testing import CliRunner

import dataset_forms as forms
from weedlens.datasets.opening import open_dataset
from weedlens_app.cli.main import app


def run(*arguments):
    return CliRunner().invoke(app, ["data", *map(str, arguments)], env={"COLUMNS": "200"})


@pytest.fixture
def root(tmp_path):
    forms.ultralytics(tmp_path / "plots")
    return tmp_path / "plots"


def test_check_passes_a_clean_dataset_and_shows_its_counts_sizes_and_roles(root):
    before, result = forms.snapshot(root), run("check", root, "--role", "pigweed = Crop")
    rows = [line.split() for line in result.output.splitlines()]
    assert result.exit_code == 0 and forms.snapshot(root) == before
    # Pigweed's two boxes have sides of √(40 × 30) and √(40 × 20) pixels.
    assert ["train", "2", "1", "2"] in rows and [
        "pigweed",
        "crop",
        "1",
        "1",
        "0",
        "29",
        "/",
        "31",
        "/",
        "34",
    ] in rows
    assert "No faults" in result.output and "No twins" in result.output


def test_check_names_faults_broken_photos_leaks_and_conflicts(root, tmp_path):
    original = Image.open(root / "images/train/a.jpg")
    original.transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(root / "images/val/c.jpg")
    forms.put(root / "images/train/b.jpg", (root / "images/train/b.jpg").read_bytes()[:900])
    forms.put(root / "labels/train/b.txt", "\n7 .5 .5 .1 .1")
    result = run("check", root, "--out", tmp_path / "report")
    assert result.exit_code == 1
    for line in (
        "Fault: labels/train/b.txt, line 2: has the class 7",
        "Fault: images/train/b.jpg: is cut short",
        "Leak: 1 of 1 val photos (100%) have a twin in train.",
        "different classes in 1 of the groups, such as images/train/a.jpg and images/val/c.jpg",
    ):
        assert line in result.output
    twins = list(csv.DictReader((tmp_path / "report/twins.csv").read_text().splitlines()))
    assert [(row["split"], row["labels"]) for row in twins] == [
        ("train", "1 maize, 1 pigweed"),
        ("val", "1 pigweed"),
    ]
    assert Image.open(tmp_path / "report/contact-sheet.jpg").width > 4 * 320


@pytest.mark.parametrize(("command", "photos"), [("split", [2, 1, 1]), ("augment", [6, 1, 1])])
def test_an_unsplit_dataset_is_split_first_and_left_alone(command, photos, tmp_path):
    forms.kaggle(source := tmp_path / "source")
    before = forms.snapshot(source)
    result = run(command, source, "--out", tmp_path / "out")
    assert result.exit_code == 0 and "maize = crop, pigweed = weed" in result.output
    assert list(map(len, open_dataset(tmp_path / "out").splits.values())) == photos
    assert "inside the dataset" in str(run(command, source, "--out", source / "out").exception)
    assert forms.snapshot(source) == before


def test_a_malformed_role_is_refused(root):
    result = run("check", root, "--role", "maize")
    assert result.exit_code == 2 and "NAME=crop" in result.output
