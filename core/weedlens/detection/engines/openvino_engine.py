"""OpenVINO on the CPU."""

import queue
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache, reduce
from pathlib import Path
from typing import Literal

import numpy as np
import openvino as ov
from openvino import opset13 as ops

from weedlens.detection.decoding import Candidates
from weedlens.detection.engines.compiling import compiled
from weedlens.detection.engines.engine import Seen
from weedlens.photos.photo import Rgb
from weedlens.process import core_count

Precision = Literal["int8", "bf16", "fp32"]
KEPT_SHAPES = 6


class OpenVinoEngine:
    """Compiles the graph for each tile size that it meets, since fixed shapes run fastest."""

    def __init__(self, graph: ov.Model, precision: Precision, cache: Path | None = None) -> None:
        self._graph, self._precision, self._cache = graph, precision, cache
        self._lock = threading.Lock()
        self._requests = lru_cache(KEPT_SHAPES)(self._compile)

    @property
    def device(self) -> str:
        return f"CPU (OpenVINO, {'INT8' if self._precision == 'int8' else self._precision})"

    def run(self, tiles: Sequence[Rgb], classes: slice, floor: float, shared: bool) -> list[Seen]:
        streams = core_count() if shared or len(tiles) >= 2 * core_count() else 1
        with self._lock:
            requests = self._requests(tiles[0].shape, streams)

        def see(tile: Rgb) -> Seen:
            request = requests.get()
            try:
                request.input_tensors[0].data[0] = tile
                request.infer(share_outputs=True)
                return _seen([tensor.data[0] for tensor in request.output_tensors], classes, floor)
            finally:
                requests.put(request)

        if streams == 1 or len(tiles) == 1:
            return [see(tile) for tile in tiles]
        with ThreadPoolExecutor(streams) as pool:
            return list(pool.map(see, tiles))

    def _compile(self, shape: tuple[int, ...], streams: int) -> "queue.SimpleQueue[ov.InferRequest]":
        settings = {
            "INFERENCE_PRECISION_HINT": "bf16" if self._precision == "bf16" else "f32",
            "INFERENCE_NUM_THREADS": core_count(),
            "NUM_STREAMS": streams,
            "ENABLE_CPU_PINNING": False,
        }
        network = compiled(self._graph, shape, settings, self._cache)
        requests: queue.SimpleQueue[ov.InferRequest] = queue.SimpleQueue()
        for _ in range(streams):
            requests.put(network.create_infer_request())
        return requests


@cache
def has_bfloat16() -> bool:
    """The list of capabilities alone overlooks a cap on the instruction set, so a pooling is tried too."""
    core, image = ov.Core(), ops.parameter([1, 32, 8, 8], ov.Type.bf16)
    pooled = ops.max_pool(image, [1, 1], [1, 1], [2, 2], [2, 2], [5, 5]).output(0)
    try:
        core.compile_model(ov.Model([pooled], [image]), "CPU", {"INFERENCE_PRECISION_HINT": "bf16"})
    except RuntimeError:
        return False
    return "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def _seen(outputs: list[np.ndarray], classes: slice, floor: float) -> Seen:
    signature, *logits = outputs
    levels, first_cell = [], 0
    for level_scores, level_boxes in zip(logits[:3], logits[3:], strict=True):
        scores = level_scores.reshape(-1, level_scores.shape[2])[:, classes]
        cells = np.flatnonzero(reduce(np.maximum, scores.T) > floor)  # `max` is slow along a short axis.
        levels.append((first_cell + cells, scores[cells], level_boxes.reshape(len(scores), -1)[cells]))
        first_cell += len(scores)
    return Seen(Candidates(*map(np.concatenate, zip(*levels, strict=True))), signature.copy())
