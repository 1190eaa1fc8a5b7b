import json
import re
import shutil

import pytest

import dataset_forms as forms
from dataset_forms import CLASSES, TRUTH, UNSPLIT, in_pixels, photo, put, snapshot
from photo_forms import turned
from weedlens import WeedlensError
from weedlens.datasets.opening import inspect_dataset, open_dataset

LAYOUTS = forms.SPLIT_LAYOUTS + forms.UNSPLIT_LAYOUTS


@pytest.fixture
def root(tmp_path):
    return tmp_path / "plots"


def as_windows_saves_it(root):
    for path in root.rglob("*"):
        if path.suffix in (".txt", ".names", ".yaml", ".yml", ".xml", ".json"):
            text = path.read_text("utf-8")
            if path.suffix == ".txt":
                text = re.sub(
                    r"^(\d) (.*)", lambda m: f"{m[1]}.0 {m[2]} ".replace(" ", "\t"), text, flags=re.M
                )
            put(path, "\ufeff" + f"\n{text}\n".replace("\n", "\r\n\r\n"))


def notes(root):
    return [str(fault) for fault in open_dataset(root).faults]


@pytest.mark.parametrize("form", ["clean", "windows", "zip"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_reads_back_the_same_and_is_not_written_to(layout, form, root):
    layout(root)
    if form == "windows":
        as_windows_saves_it(root)
    if form == "zip":
        put(root / "__MACOSX/._a.jpg", "resource fork")
    given = shutil.make_archive(str(root), "zip", root.parent, root.name) if form == "zip" else root
    before = snapshot(root.parent)
    dataset = open_dataset(given)
    assert in_pixels(dataset) == (TRUTH if layout in forms.SPLIT_LAYOUTS else UNSPLIT)
    assert (dataset.name, dataset.classes, dataset.roles) == ("plots", CLASSES, ("crop", "weed"))
    assert dataset.faults == () and snapshot(root.parent) == before


@pytest.mark.parametrize(
    ("layout", "inside", "expected"),
    [
        (forms.roboflow, "data.yaml", TRUTH),
        (forms.roboflow, "valid", {"train": TRUTH["val"]}),
        (forms.kaggle, "agri_data/data", UNSPLIT),
        (forms.coco_2017, "annotations/instances_val2017.json", {"val": TRUTH["val"]}),
        (forms.coco_single, "boxes/result.json", UNSPLIT),
    ],
)
def test_a_file_or_folder_inside_a_dataset_opens(layout, inside, expected, root):
    layout(root)
    dataset = open_dataset(root / inside)
    assert in_pixels(dataset) == expected and dataset.classes == CLASSES


def test_cottonweeddet12_opens_as_published(root):
    forms.files(root, "weedImages/{stem}.jpg", "annotation_YOLO_txt/{stem}.txt")
    put(root / "annotation_VGG_json/a.json", '{"via_a": {"regions": []}}')
    dataset = open_dataset(root)
    assert in_pixels(dataset) == UNSPLIT and dataset.roles == ("weed",) * 12
    assert (dataset.classes[0], dataset.classes[8]) == ("Waterhemp", "PalmerAmaranth")


def test_a_roboflow_export_never_reads_the_dataset_above_it(root):
    forms.roboflow(root.parent)
    forms.roboflow(root)
    shutil.rmtree(root / "test")
    dataset = open_dataset(root)
    assert list(dataset.splits) == ["train", "val"]
    assert all(example.path.is_relative_to(root) for example in dataset.examples)
    assert notes(root) == ["data.yaml: `test: ../test/images` does not exist, and was left out."]


def test_a_copy_reads_its_own_files_and_sees_edits(root, tmp_path):
    forms.ultralytics(root)
    put(root / "data.yaml", f"path: {root}\ntrain: images/train\nval: {root}/images/val\n{forms.NAMES}")
    copy = shutil.copytree(root, tmp_path / "copy")
    assert in_pixels(open_dataset(copy))["val"] == TRUTH["val"]
    put(copy / "labels/val/c.txt", "")
    put(copy / "labels/train/a.txt", "")
    assert in_pixels(open_dataset(copy)) == {"train": {"a": [], "b": []}, "val": {"c": []}}


def test_a_yaml_may_point_at_photos_elsewhere(root, tmp_path):
    forms.ultralytics(root)
    for text in (f"path: {root}\ntrain: images/train\n", "train: ../plots/images/train\n"):
        config = put(tmp_path / "configs/mine.yaml", text + forms.NAMES)
        assert in_pixels(open_dataset(config)) == {"train": TRUTH["train"]}


def test_namesakes_in_different_folders_keep_their_own_labels(root):
    for day, boxes in (("day1", TRUTH["train"]["a"]), ("day2", TRUTH["val"]["c"]), ("day3", None)):
        photo(root / "photos" / day / "IMG_1.jpg")
        if boxes:
            put(root / "boxes" / day / "IMG_1.xml", forms.voc(boxes))
    examples = open_dataset(root).examples
    assert [(e.path.parent.name, len(e.class_ids)) for e in examples] == [("day1", 2), ("day2", 1)]


def test_a_photo_without_a_label_file_is_background_only_under_a_data_yaml(root, tmp_path):
    forms.ultralytics(root)
    (root / "labels/train/b.txt").rename(root / "labels/train/renamed.txt")
    assert in_pixels(open_dataset(root)) == TRUTH
    assert notes(root) == [
        "images/train/b.jpg: no label file, so taken as free of plants.",
        "labels/train/renamed.txt: no photo of that name.",
    ]
    forms.labelimg(loose := tmp_path / "loose")
    (loose / "b.txt").unlink()
    assert "b" not in in_pixels(open_dataset(loose))["train"] and "left out" in notes(loose)[0]


def test_an_unlabelled_split_is_not_scored_as_weed_free_and_the_user_is_told(root, caplog):
    forms.ultralytics(root)
    shutil.rmtree(root / "labels/test")
    assert list(open_dataset(root).splits) == ["train", "val"]
    assert "images/test/稲 d.jpg: no label file, so left out" in caplog.text


def test_photos_in_two_splits_are_reported(root):
    forms.ultralytics(root)
    put(root / "data.yaml", "train: images/train\nval: images/train\n" + forms.NAMES)
    assert notes(root) == ["images/train/a.jpg and 1 more: in both train and val, which inflates scores."]


@pytest.mark.parametrize("kind", ["voc", "coco"])
@pytest.mark.parametrize(
    ("size_wh", "box"),
    [((80, 40), (8, 4, 40, 20)), ((40, 80), (4, 40, 20, 72)), ((160, 80), (16, 8, 80, 40))],
)
def test_boxes_fit_a_rotated_photo_whichever_way_the_tool_showed_it(kind, size_wh, box, root):
    put(root / "a.jpg", turned(forms.texture(0, (80, 40)), "JPEG", 6))
    if kind == "voc":
        put(root / "a.xml", forms.voc([(0, *box)], size_wh))
    else:
        put(root / "a.json", forms.coco({"a": [(0, *box)]}, size_wh=size_wh))
    assert in_pixels(open_dataset(root)) == {"train": {"a": [(0, 8, 4, 40, 20)]}}


def test_coco_polygons_become_boxes_and_crowds_are_left_out(root):
    photo(root / "a.jpg")
    document = json.loads(forms.coco({"a": [(1, 0, 0, 9, 9), (1, 0, 0, 70, 30)], "gone": []}))
    document["annotations"][0] |= {
        "bbox": [],
        "segmentation": [[8, 4, 30, 6, 9, 9], [40, 20, 35, 15, 30, 18]],
    }
    document["annotations"][1]["iscrowd"] = 1
    put(root / "a.json", json.dumps(document))
    assert in_pixels(open_dataset(root)) == {"train": {"a": [(1, 8, 4, 40, 20)]}}
    assert [note.split(":")[0] for note in notes(root)] == ["a.jpg", "gone.jpg"]


def test_class_names_stay_text(root):
    forms.ultralytics(root)
    put(root / "data.yaml", "train: images/train\nnames: {1: 010, 0: no}\n")
    assert open_dataset(root).classes == ("no", "010")


@pytest.mark.parametrize(
    ("layout", "file", "content", "message"),
    [
        (
            forms.ultralytics,
            "labels/val/c.txt",
            "\n2 .5 .5 .1 .1",
            "labels/val/c.txt, line 2: has the class 2",
        ),
        (forms.ultralytics, "data.yaml", "train: images\nnames: [a, b\n", "data.yaml, line 3: is not valid"),
        (forms.ultralytics, "data.yaml", "train: images\nnames: {1: a, 2: b}", "numbers its classes 1, 2"),
        (forms.ultralytics, "data.yaml", "train: images\nnames: [a, a]", "names the class 'a' twice"),
        (forms.ultralytics, "data.yaml", "train: images\nnc: 3\nnames: [a, b]", "says `nc: 3` but names 2"),
        (forms.ultralytics, "data.yaml", "train: images\nkpt_shape: [2, 3]", "describes keypoints"),
        (forms.ultralytics, "data.yaml", "train: images\nnc: 2", "does not name its classes"),
        (
            forms.ultralytics,
            "data.yaml",
            "train: trian/images\nnames: [a, b]",
            "trian/images` does not exist",
        ),
        (forms.lists, "val.txt", "images/c.jpg\nimages/gone.jpg", "val.txt, line 2: lists 'images/gone.jpg'"),
        (forms.lists, "other.yaml", "names: [a]", "several datasets; give one of other.yaml, weeds.yml"),
        (forms.labelimg, "classes.txt", "maïs\nweed".encode("cp1252"), "classes.txt is not UTF-8"),
        (forms.labelimg, "more/classes.txt", "pigweed\nmaize", "number the classes differently"),
        (forms.sibling_folders, "Alt/val/c.txt", "", "could go with Alt/val/c.txt or Kästen/val/c.txt"),
        (forms.voc_roboflow, "valid/c.xml", forms.voc([(0, 1, 1, 9, 9)], (40, 80)), "has been turned since"),
        (forms.voc_roboflow, "valid/c.jpg", "", "c.jpg is empty"),
        (forms.coco_roboflow, "test/_annotations.coco.json", '{\n"images": [', "line 2: is not valid JSON"),
        (forms.coco_single, "boxes/result.json", forms.coco({"a": [(5, 1, 1, 9, 9)]}), "has the category 23"),
        (
            forms.coco_single,
            "boxes/result.json",
            forms.coco({"a": [(0, 0.1, 0.1, 0.5, 0.5)]}),
            "needs pixels",
        ),
        (forms.coco_single, "boxes/second.json", forms.coco({"a": []}), "is labelled otherwise in"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else None,
)
def test_what_would_change_a_result_is_refused_with_its_place(layout, file, content, message, root):
    layout(root)
    put(root / file, content)
    with pytest.raises(WeedlensError, match=re.escape(message)):
        open_dataset(root)


def test_inspecting_lists_every_fault_and_opening_only_a_few(root):
    forms.ultralytics(root)
    put(root / "labels/val/c.txt", "oops\n" * 8)
    assert [fault.line for fault in inspect_dataset(root).faults] == list(range(1, 9))
    with pytest.raises(WeedlensError, match="and 3 more; `weedlens data check`"):
        open_dataset(root)


def test_what_is_not_a_dataset_is_refused(root):
    photo(root / "a.jpg")
    for given, message in ((root, "has no photos with labels"), (root / "no", "does not exist")):
        with pytest.raises(WeedlensError, match=message):
            open_dataset(given)
    with pytest.raises(WeedlensError, match="unpack it"):
        open_dataset(put(root / "set.7z", ""))


def test_the_real_datasets_have_their_published_counts_and_roles(field_data):
    for name, roles, counts in (
        ("rice", ("weed",), [136, 23, 35]),
        ("sesame", ("crop", "weed"), [817, 131, 183]),
        ("soy", ("crop", "weed", "weed"), [345, 66, 79]),
    ):
        dataset = open_dataset(field_data / name)
        assert dataset.roles == roles and list(map(len, dataset.splits.values())) == counts
