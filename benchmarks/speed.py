"""Detection beside ultralytics and SAHI, on the CPU, with the same weights and input size.

python -m benchmarks.speed SOY_DATASET
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import weedlens
from benchmarks.peers import give_all_cores, ultralytics_checkpoint
from benchmarks.timing import print_machine, print_times, race
from weedlens.datasets.opening import open_dataset
from weedlens.detection.framing import Framing
from weedlens.models.shipped import SHIPPED
from weedlens.parallel import in_parallel
from weedlens.photos.pixels import resize

CROP, PHONE_WH, ACROSS, DOWN = "soy", (4032, 3024), 6, 4


def phone_photos(small: list[Path], folder: Path, count: int) -> list[Path]:
    """12 MP JPEGs with detail in every pixel, pasted together from test photos."""
    folder.mkdir()
    for number in range(count):
        parts = [weedlens.read_photo(small[(7 * number + i) % len(small)]).rgb for i in range(ACROSS * DOWN)]
        frame = np.vstack([np.hstack(parts[row : row + ACROSS]) for row in range(0, len(parts), ACROSS)])
        Image.fromarray(resize(frame, PHONE_WH)).save(folder / f"{number}.jpg", quality=90)
    return sorted(folder.iterdir())


def ultralytics_forms(checkpoint: Path, data: Path, detector: weedlens.Detector) -> dict[str, Any]:
    from ultralytics import YOLO

    size = detector.input_size
    paths = {
        "ultralytics .pt": checkpoint,
        "ultralytics OpenVINO": YOLO(checkpoint).export(format="openvino", imgsz=size),
        "ultralytics OpenVINO INT8": YOLO(checkpoint).export(
            format="openvino", imgsz=size, int8=True, data=data / "data.yaml"
        ),
    }
    return {
        name: partial(YOLO(path, task="detect").predict, imgsz=size, conf=detector.threshold, device="cpu")
        for name, path in paths.items()
    }


def sahi_on(checkpoint: Path, detector: weedlens.Detector, framing: Framing) -> Callable[[Path], object]:
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction
    from sahi.slicing import get_slice_bboxes

    model = AutoDetectionModel.from_pretrained(
        "ultralytics",
        model_path=str(checkpoint),
        confidence_threshold=detector.threshold,
        device="cpu",
        image_size=max(framing.tile_wh),
    )
    (width, height), (second, *_), below = (
        framing.tile_wh,
        framing.tiles_xyxy[1],
        np.unique(framing.tiles_xyxy[:, 1])[1],
    )
    tiling = {
        "slice_width": width,
        "slice_height": height,
        "overlap_width_ratio": (width - second - 1) / width,
        "overlap_height_ratio": (height - below - 1) / height,
    }
    assert len(get_slice_bboxes(*framing.canvas_wh[::-1], **tiling)) == len(framing.tiles_xyxy)
    return lambda path: get_sliced_prediction(
        str(path), model, **tiling, perform_standard_pred=False, verbose=0
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    small = [example.path for example in open_dataset(arguments.data).splits["test"]]
    ours, timed = weedlens.load("yolov8n", CROP), partial(race, rounds=arguments.rounds)
    print_machine()
    print(ours.device)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        large = phone_photos(small, folder / "photos", 12)
        checkpoint = ultralytics_checkpoint("yolov8n", CROP, folder)
        peers = ultralytics_forms(checkpoint, arguments.data, ours)
        for peer in peers.values():
            peer(small[0])
        give_all_cores()

        one_pass = partial(ours.detect, view="close-up")
        print_times("One 640 px photo, file to boxes", timed({"weedlens": ours.detect, **peers}, small[::3]))
        print_times("One 12 MP photo, one pass", timed({"weedlens": one_pass, **peers}, large[:6]))

        folders: dict[str, Callable[[Path], object]] = {
            "weedlens": lambda path: list(
                in_parallel(partial(one_pass, shared=True), sorted(path.iterdir()))
            ),
            "ultralytics OpenVINO INT8": peers["ultralytics OpenVINO INT8"],
        }
        times = timed(folders, [folder / "photos"])
        print_times("A folder of 12 MP photos, each", {name: ms / len(large) for name, ms in times.items()})

        framing = Framing.wide(PHONE_WH, ours.input_size, PHONE_WH[0] / ours.input_size)
        tiled: dict[str, Callable[[Path], object]] = {
            "weedlens": partial(ours.detect, view=framing),
            "weedlens, choosing the scale too": ours.detect,
            "SAHI on ultralytics .pt": sahi_on(checkpoint, ours, framing),
        }
        tiled["SAHI on ultralytics .pt"](large[0])
        give_all_cores()
        print_times(f"One 12 MP photo in {len(framing.tiles_xyxy)} tiles", timed(tiled, large[:1]))

    for name, title in SHIPPED.items():
        forms = {
            "weedlens": weedlens.load(name, CROP).detect,
            "plain torch, fused": weedlens.load(name, CROP, "torch").detect,
        }
        print_times(f"{title}, 640 px, file to boxes", timed(forms, small[::10]))


if __name__ == "__main__":
    main()
