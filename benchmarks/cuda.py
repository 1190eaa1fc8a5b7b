"""Check the CUDA engine against fp32 on the CPU, and time it beside ultralytics in half precision.

python -m benchmarks.cuda
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch

import weedlens
from benchmarks.peers import ultralytics_checkpoint
from benchmarks.timing import print_machine, print_times, race
from weedlens.evaluation.matching import match
from weedlens.models.shipped import SHIPPED
from weedlens.photos.scene import draw_scene

CROP = "soy"


def main() -> None:
    from ultralytics import YOLO

    if not torch.cuda.is_available():
        raise SystemExit("This needs a CUDA GPU.")
    print_machine()
    photos = [draw_scene(CROP, seed).rgb for seed in range(20)]
    for name, title in SHIPPED.items():
        fast, exact = weedlens.load(name, CROP, "cuda"), weedlens.load(name, CROP, "torch")
        pairs = [(exact.detect(rgb), fast.detect(rgb, confidence=0.9 * fast.threshold)) for rgb in photos]
        agreed = np.concatenate([match(a.xyxy, a.class_ids, b.xyxy, b.class_ids, 0.8) >= 0 for a, b in pairs])
        print(f"\n{title} on {fast.device} finds {agreed.sum()} of the {len(agreed)} plants that fp32 finds.")
        with tempfile.TemporaryDirectory() as scratch:
            peer = YOLO(ultralytics_checkpoint(name, CROP, Path(scratch)))
        predict = partial(peer.predict, imgsz=fast.input_size, conf=fast.threshold, half=True, device=0)
        rivals = {
            "weedlens": lambda pair, fast=fast: fast.detect(pair[0]),
            "ultralytics, half precision": lambda pair, predict=predict: predict(pair[1])[0].boxes.xyxy.cpu(),
        }
        times = race(rivals, [(rgb, rgb[..., ::-1].copy()) for rgb in photos], rounds=10)
        print_times(f"Decoded photo to boxes, batch 1: {1000 / times['weedlens']:.0f} FPS", times)


if __name__ == "__main__":
    main()
