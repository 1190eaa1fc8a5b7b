from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import dataset_forms as forms
from photo_forms import saved, turned
from weedlens import WeedlensError
from weedlens.datasets.opening import open_dataset
from weedlens.datasets.writing import write_coco, write_yolo


@pytest.fixture
def dataset(tmp_path):
    forms.voc_devkit(tmp_path / "source")
    return open_dataset(tmp_path / "source", roles={"pigweed": "crop"})


@pytest.mark.parametrize("write", [write_yolo, write_coco])
def test_what_is_written_reads_back_with_its_roles(write, dataset, tmp_path):
    again = open_dataset(write(dataset, tmp_path / "out"))
    assert forms.in_pixels(again) == forms.TRUTH and again.faults == ()
    assert (again.classes, again.roles) == (forms.CLASSES, ("crop", "crop"))


def test_namesakes_stay_apart_and_any_tool_sees_them_upright(dataset, tmp_path):
    rgb, first = forms.texture(0), dataset.examples[0]
    files = {"x/a.jpg": turned(rgb, "JPEG", 6), "y/A.heic": saved(rgb, "HEIF"), "z/a.jpg": saved(rgb, "PNG")}
    examples = [replace(first, path=forms.put(tmp_path / name, data)) for name, data in files.items()]
    write_yolo(replace(dataset, splits={"train": examples}), tmp_path / "out")
    for name in ("a.jpg", "A-2.jpg", "a-3.png"):
        assert np.abs(np.asarray(Image.open(tmp_path / "out/images/train" / name), int) - rgb).mean() < 12
    assert len(list((tmp_path / "out/labels/train").iterdir())) == 3


def test_nothing_is_overwritten_and_a_failure_leaves_nothing(dataset, tmp_path):
    with pytest.raises(WeedlensError, match="not an empty folder"):
        write_yolo(dataset, tmp_path / "source")
    dataset.examples[-1].path.write_bytes(b"")
    with pytest.raises(WeedlensError, match="is empty"):
        write_yolo(dataset, tmp_path / "out")
    assert not any((tmp_path / "out").iterdir())
