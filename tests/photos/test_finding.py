import os
import sys

import numpy as np
import pytest

from photo_forms import saved
from weedlens import WeedlensError
from weedlens.photos.finding import find_photos
from weedlens.photos.reader import read_photo

JPEG = saved(np.zeros((8, 8, 3), np.uint8), "JPEG")


def put(root, *names, data=JPEG):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)


def names(*paths):
    return [photo.name for photo in find_photos(paths)]


def test_an_empty_folder_has_no_photos(tmp_path):
    assert names(tmp_path) == []


def test_photos_are_found_at_any_depth_by_name_or_content(tmp_path):
    put(tmp_path, "A.JPG", "no extension", "x/y/z/稲.heic", "x/a.jpg", "y/a.jpg", "wrong.dat")
    assert names(tmp_path) == ["A.JPG", "no extension", "wrong.dat", "x/a.jpg", "x/y/z/稲.heic", "y/a.jpg"]


def test_system_files_and_sidecars_are_passed_over(tmp_path):
    put(tmp_path, "a.jpg", "._a.jpg", "a.THM", "__MACOSX/a.jpg", ".thumbnails/a.jpg")
    put(tmp_path, ".DS_Store", "a.xmp", "a.AAE", "Thumbs.db", "a.MOV", "a.DNG", "notes.txt", data=b"other")
    assert names(tmp_path) == ["a.jpg"]


def test_what_should_be_a_photo_is_kept_so_that_it_is_refused_by_name(tmp_path):
    put(tmp_path, "in/empty.jpg", "in/only.dng", "notes.txt", data=b"")
    assert names(tmp_path / "in", tmp_path / "notes.txt") == ["empty.jpg", "only.dng", "notes.txt"]


def test_folders_with_the_same_inner_names_stay_apart(tmp_path):
    put(tmp_path, "north/DCIM/1.jpg", "north/DCIM/2.jpg", "south/DCIM/1.jpg")
    both = ["north/DCIM/1.jpg", "south/DCIM/1.jpg"]
    assert names(*(tmp_path / name for name in both)) == both
    assert names(tmp_path / "north/DCIM", tmp_path / "south/DCIM") == sorted([*both, "north/DCIM/2.jpg"])


def test_a_photo_given_twice_counts_once(tmp_path):
    put(tmp_path, "x/a.jpg")
    assert names(tmp_path, tmp_path / "x", tmp_path / "x/../x/a.jpg") == ["x/a.jpg"]


def test_links_are_followed_but_not_in_circles(tmp_path):
    put(tmp_path, "in/x/a.jpg", "elsewhere/b.jpg", "unrelated.jpg")
    links = {"x/loop": "in", "alias": "in/x", "more": "elsewhere", "up": ".", "self": "in/self"}
    for link, target in links.items():
        (tmp_path / "in" / link).symlink_to(tmp_path / target)
    assert names(tmp_path / "in") == ["x/a.jpg", "more/b.jpg"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_is_not_utf8_can_be_read_and_written_down(tmp_path):
    put(tmp_path, os.fsdecode(b"ma\xefs.jpg"))
    (found,) = find_photos([tmp_path])
    assert found.name == read_photo(found.path).name == r"ma\xefs.jpg"


def test_a_mistyped_path_is_refused(tmp_path):
    with pytest.raises(WeedlensError, match="feild does not exist"):
        find_photos([tmp_path / "feild"])
