import shutil
import zipfile

import pytest

import dataset_forms as forms
from weedlens import WeedlensError
from weedlens.datasets import archive
from weedlens.datasets.opening import open_dataset


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in files.items():
            file.writestr(name, content)
    return path


def test_a_zip_is_unpacked_once_and_again_when_it_or_the_cache_changes(tmp_path):
    first = archive.unpack(zipped(tmp_path / "a.zip", {"x\\a.txt": "1"}))
    unpacked_ns = (first / "x/a.txt").stat().st_mtime_ns
    assert (archive.unpack(tmp_path / "a.zip") / "x/a.txt").stat().st_mtime_ns == unpacked_ns
    shutil.rmtree(first / "x")
    assert (archive.unpack(tmp_path / "a.zip") / "x/a.txt").read_text() == "1"
    assert (archive.unpack(zipped(tmp_path / "a.zip", {"x\\a.txt": "2"})) / "x/a.txt").read_text() == "2"


@pytest.mark.parametrize(
    "name", ["../out.txt", "x/../../out.txt", "..\\out.txt", "{tmp}/out.txt", "C:out.txt"]
)
def test_no_file_lands_outside_the_cache(name, tmp_path):
    with pytest.raises(WeedlensError, match="would land outside"):
        archive.unpack(zipped(tmp_path / "a.zip", {name.format(tmp=tmp_path): "1"}))
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


def test_a_zip_that_swells_too_much_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "FREE_BYTES", 1000)
    with pytest.raises(WeedlensError, match="too much for its size"):
        archive.unpack(zipped(tmp_path / "a.zip", {"a.txt": bytes(10**6)}))


def test_a_cut_zip_is_refused(tmp_path):
    path = zipped(tmp_path / "a.zip", {"a.txt": "1"})
    with pytest.raises(WeedlensError, match=r"a\.zip is cut short"):
        open_dataset(forms.put(path, path.read_bytes()[:40]))


def test_a_zip_cannot_name_photos_outside_itself(tmp_path):
    forms.ultralytics(tmp_path / "private")
    config = f"train: {tmp_path}/private/images/train\n{forms.NAMES}"
    with pytest.raises(WeedlensError, match="does not exist"):
        open_dataset(zipped(tmp_path / "a.zip", {"data.yaml": config}))
