"""Training images a second on the CPU, beside ultralytics on all cores: YOLOv8n, 320 px, batch 16.

python -m benchmarks.training_speed DATASET
"""

import argparse
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import weedlens  # noqa: F401
from benchmarks.peers import give_all_cores
from benchmarks.timing import print_machine
from weedlens.datasets.opening import open_dataset
from weedlens.training.recipe import Recipe
from weedlens.training.run import Plan, fit

SIZE, BATCH, WARM_UP, STEPS = 320, 16, 4, 24


class Stopwatch:
    """Notes each step's end, loading included, and stops the run when it has enough."""

    def __init__(self) -> None:
        self.ends: list[float] = []

    def __call__(self, _: object) -> None:
        self.ends.append(time.perf_counter())
        if len(self.ends) > WARM_UP + STEPS:
            raise InterruptedError

    @property
    def images_per_second(self) -> float:
        return STEPS * BATCH / (self.ends[-1] - self.ends[WARM_UP])


def theirs(data: Path, folder: Path) -> float:
    from ultralytics import YOLO
    from ultralytics.data import utils

    utils.check_font = lambda *_: None  # It would download one.
    copy = shutil.copytree(data, folder / "data", copy_function=shutil.copyfile)  # It writes a cache there.
    model, watch = YOLO("yolov8n.yaml"), Stopwatch()
    model.add_callback("on_train_batch_start", lambda _: give_all_cores())
    model.add_callback("on_train_batch_end", watch)
    with suppress(InterruptedError):
        model.train(
            data=copy / "data.yaml",
            imgsz=SIZE,
            batch=BATCH,
            device="cpu",
            cache="ram",
            val=False,
            plots=False,
            project=folder,
        )
    return watch.images_per_second


def ours(data: Path, folder: Path, architecture: str) -> float:
    dataset, watch = open_dataset(data), Stopwatch()
    plan = Plan([dataset], architecture, Recipe(batch=BATCH, window=SIZE), input_sizes={dataset.name: SIZE})
    with suppress(InterruptedError):
        fit(plan, folder / architecture, watch)
    return watch.images_per_second


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    print_machine()
    with tempfile.TemporaryDirectory() as scratch:
        peer = theirs(data, Path(scratch))  # First, so that it does not inherit our allocator settings.
        print(f"ultralytics yolov8n: {peer:.1f} images/s")
        for architecture in ("yolov8n", "yef", "ge-yolo"):
            rate = ours(data, Path(scratch), architecture)
            print(f"weedlens {architecture}: {rate:.1f} images/s, {rate / peer:.2f}×", flush=True)


if __name__ == "__main__":
    main()
