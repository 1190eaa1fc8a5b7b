import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from weedlens.photos.scene import draw_scene
from weedlens_app.cli.main import app


@pytest.fixture
def photo(tmp_path):
    Image.fromarray(draw_scene("rice", 1).rgb).save(path := tmp_path / "plot 1.png")
    return path


def explain(photo, out, *options):
    fixed = ["--crop", "rice", "--model", "yef", "--view", "close-up", "--confidence", "0.01"]
    return CliRunner().invoke(app, ["explain", str(photo), "--out", str(out), *fixed, *options])


def test_each_picture_is_saved_under_its_own_name_and_never_read_back(photo):
    options = ["--plant", "0", "--method", "Grad-CAM++", "--layer", "gcaa-fusion", "--strip", "--attention"]
    for _ in range(2):
        assert explain(photo.parent, photo.parent, *options).exit_code == 0
    assert {path.name for path in photo.parent.glob("*.jpg")} == {
        "plot 1_yef_plant-0_gradcam++_GCAA-Fusion.jpg",
        "plot 1_yef_plant-0_gradcam++_strip.jpg",
        *(f"plot 1_yef_GCAA-{grid}-grid.jpg" for grid in ("fine", "medium", "coarse")),
    }


def test_the_picture_shows_the_stressed_photo(photo, tmp_path):
    for name, brightness in (("plain", "1"), ("dim", "0.5")):
        assert explain(photo, tmp_path / name, "--opacity", "0", "--brightness", brightness).exit_code == 0
    plain, dim = (np.asarray(Image.open(*(tmp_path / name).iterdir()))[:400] for name in ("plain", "dim"))
    assert np.median(dim) / np.median(plain) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--confidence", "1"], 1, "plot 1.png: No plant was found"),
        (["--plant", "99999"], 1, "There is no plant 99999"),
        (["--layer", "EMA"], 2, "'EMA' is not one of"),
        (["--label", "maize"], 2, "'maize' is not one of"),
    ],
)
def test_with_nothing_to_explain_there_is_a_message_and_no_picture(photo, tmp_path, options, status, message):
    result = explain(photo, tmp_path / "out", *options)
    assert (result.exit_code, message in result.output) == (status, True)
    assert not (tmp_path / "out").exists()
