"""The slider's peer: a Gradio app that calls ultralytics, as most people would write it.

With `--careful` it reduces the photo once, on upload, and sends back small pictures.
"""

import argparse
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import weedlens  # noqa: F401  It turns off the telemetry of the two libraries below.
from benchmarks.peers import give_all_cores
from weedlens.photos.photo import Rgb
from weedlens.photos.pixels import fit

REDUCED_PX = 1280


def main() -> None:
    import gradio as gr
    from ultralytics import YOLO

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoints", type=Path, nargs="+")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--careful", action="store_true")
    options = parser.parse_args()
    models = [YOLO(path, task="detect") for path in options.checkpoints]
    for model in models:
        model.predict(np.zeros((480, 640, 3), np.uint8), device="cpu")

    def detect(rgb: Rgb, alpha: float) -> list[Any]:
        give_all_cores()
        bgr = cv2.cvtColor(cv2.convertScaleAbs(rgb, alpha=alpha), cv2.COLOR_RGB2BGR)
        return [model.predict(bgr, device="cpu")[0].plot()[..., ::-1] for model in models]

    with gr.Blocks() as app:
        photo, reduced = gr.Image(height=200, elem_id="photo"), gr.State()
        brightness = gr.Slider(0.1, 2, 1, step=0.01, label="Brightness")
        with gr.Row(elem_id="results"):
            results = [gr.Image(format="jpeg") for _ in models]  # The default, WebP, is far slower.
        inputs = [reduced if options.careful else photo, brightness]
        photo.upload(lambda rgb: fit(rgb, REDUCED_PX), photo, reduced).then(detect, inputs, results)
        brightness.change(detect, inputs, results)
    font = gr.themes.Default(font=["sans-serif"], font_mono=["monospace"])
    _, url, _ = app.launch(server_port=options.port, theme=font, quiet=True, prevent_thread_lock=True)
    print(url, flush=True)
    app.block_thread()


if __name__ == "__main__":
    main()
