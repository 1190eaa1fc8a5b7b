"""One small dataset, written by the tests' own code in every layout that users have."""

import json

import cv2
import numpy as np
from PIL import Image

CLASSES = ("maize", "pigweed")
WIDTH, HEIGHT = 80, 40
# For each split and photo: (class, x1, y1, x2, y2) in pixels.
TRUTH = {
    "train": {"a": [(0, 8, 4, 40, 20), (1, 40, 10, 80, 40)], "b": []},
    "val": {"c": [(1, 20, 10, 60, 30)]},
    "test": {"稲 d": [(0, 0, 0, 16, 8)]},
}
UNSPLIT = {"train": {stem: boxes for photos in TRUTH.values() for stem, boxes in photos.items()}}
NAMES = "names:\n  0: maize\n  1: pigweed\n"


def texture(seed, size_wh=(160, 120)):
    grains = np.random.default_rng(seed).integers(0, 256, (size_wh[1] // 5, size_wh[0] // 5, 3), np.uint8)
    return cv2.resize(grains, size_wh, interpolation=cv2.INTER_CUBIC)


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        Image.fromarray(np.ascontiguousarray(content)).save(path)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def photo(path):
    return put(path, texture(list(path.name.encode()), (WIDTH, HEIGHT)))


def yolo(boxes):
    return "".join(
        f"{k} {(x1 + x2) / 2 / WIDTH} {(y1 + y2) / 2 / HEIGHT} {(x2 - x1) / WIDTH} {(y2 - y1) / HEIGHT}\n"
        for k, x1, y1, x2, y2 in boxes
    )


def voc(boxes, size_wh=(WIDTH, HEIGHT)):
    objects = "".join(
        f"<object><name>{CLASSES[k]}</name><bndbox><xmin>{x1}</xmin><xmax>{x2}</xmax>"
        f"<ymin>{y1}</ymin><ymax>{y2}</ymax></bndbox></object>\n"
        for k, x1, y1, x2, y2 in boxes
    )
    size = f"<size><width>{size_wh[0]}</width><height>{size_wh[1]}</height></size>"
    return f'<?xml version="1.0"?>\n<annotation>{size}\n{objects}</annotation>\n'


def coco(photos, parent=None, size_wh=(WIDTH, HEIGHT)):
    images = [
        {"id": index, "file_name": f"{stem}.jpg", "width": size_wh[0], "height": size_wh[1]}
        for index, stem in enumerate(photos)
    ]
    annotations = [
        {"image_id": index, "category_id": 3 + 4 * k, "bbox": [x1, y1, x2 - x1, y2 - y1]}
        for index, boxes in enumerate(photos.values())
        for k, x1, y1, x2, y2 in boxes
    ]
    categories = [{"id": 3 + 4 * k, "name": name, "supercategory": parent} for k, name in enumerate(CLASSES)]
    categories += [{"id": 0, "name": parent, "supercategory": "none"}] if parent else []
    return json.dumps({"images": images, "annotations": annotations, "categories": categories}, indent=1)


def files(root, photo_at, label_at=None, val="val"):
    for split, photos in TRUTH.items():
        for stem, boxes in photos.items():
            names = {"split": val if split == "val" else split, "stem": stem}
            photo(root / photo_at.format(**names))
            if label_at:
                put(root / label_at.format(**names), (voc if label_at.endswith("xml") else yolo)(boxes))


def ultralytics(root):
    files(root, "images/{split}/{stem}.jpg", "labels/{split}/{stem}.txt")
    put(root / "data.yaml", "train: images/train\nval: images/val\ntest: images/test\n" + NAMES)


def from_another_machine(root):
    ultralytics(root)
    splits = "train: /content/drive/set/images/train\nval: D:\\set\\images\\val\ntest: [images/test]\n"
    put(root / "data.yaml", "path: ../datasets/gone\n" + splits + NAMES)


def roboflow(root):
    files(root, "{split}/images/{stem}.jpg", "{split}/labels/{stem}.txt", val="valid")
    splits = "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n"
    put(root / "data.yaml", splits + "\nnc: 2\nnames: ['maize', 'pigweed']\n")
    put(root / "README.roboflow.txt", "Exported")


def lists(root):
    files(root, "images/{stem}.jpg", "labels/{stem}.txt")
    for split, photos in TRUTH.items():
        put(root / f"{split}.txt", "".join(f"./images/{stem}.jpg\n" for stem in photos))
    put(root / "weeds.yml", "train: train.txt\nval: val.txt\ntest: test.txt\n" + NAMES)


def darknet(root):
    files(root, "obj_data/{stem}.jpg", "obj_data/{stem}.txt")
    for split, photos in TRUTH.items():
        put(root / f"{split}.txt", "".join(f"data/obj_data/{stem}.jpg\n" for stem in photos))
    put(root / "obj.names", "maize\npigweed\n")


def labelimg(root):
    files(root, "{stem}.JPG", "{stem}.txt")
    put(root / "classes.txt", "maize\npigweed\n")


def kaggle(root):
    files(root, "agri_data/data/{stem}.jpeg", "agri_data/data/{stem}.txt")
    put(root / "classes.txt", "maize\npigweed")


def sibling_folders(root):
    files(root, "Fotos/{split}/{stem}.png", "Kästen/{split}/{stem}.txt")
    files(root, "masks/{split}/{stem}.png")
    put(root / "Kästen/classes.txt", "maize\npigweed\n")


def voc_devkit(root):
    files(root, "VOC2007/JPEGImages/{stem}.jpg", "VOC2007/Annotations/{stem}.xml")
    files(root, "VOC2007/SegmentationClass/{stem}.png")
    for split, photos in {**TRUTH, "trainval": "abc"}.items():
        put(root / f"VOC2007/ImageSets/Main/{split}.txt", "\n".join(photos))


def voc_roboflow(root):
    files(root, "{split}/{stem}.jpg", "{split}/{stem}.xml", val="valid")


def coco_2017(root):
    files(root, "{split}2017/{stem}.jpg")
    for split, photos in TRUTH.items():
        put(root / f"annotations/instances_{split}2017.json", coco(photos))


def coco_roboflow(root):
    files(root, "{split}/{stem}.jpg", val="valid")
    for folder, photos in zip(("train", "valid", "test"), TRUTH.values(), strict=True):
        put(root / folder / "_annotations.coco.json", coco(photos, parent="my-project"))


def coco_single(root):
    files(root, "pictures/{stem}.jpg")
    put(root / "boxes/result.json", coco(UNSPLIT["train"]))


SPLIT_LAYOUTS = [ultralytics, from_another_machine, roboflow, lists, darknet, sibling_folders]
SPLIT_LAYOUTS += [voc_devkit, voc_roboflow, coco_2017, coco_roboflow]
UNSPLIT_LAYOUTS = [labelimg, kaggle, coco_single]


def in_pixels(dataset):
    """A dataset in the form of `TRUTH`."""
    return {
        split: {
            example.path.stem: [
                (k, *np.round(box * ([WIDTH, HEIGHT] * 2), 2).tolist())
                for k, box in zip(example.class_ids.tolist(), example.xyxy_unit, strict=True)
            ]
            for example in examples
        }
        for split, examples in dataset.splits.items()
    }


def snapshot(root):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in root.rglob("*")}
