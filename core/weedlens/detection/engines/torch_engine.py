"""Plain torch on any device, and on CUDA half precision replayed from captured graphs."""

import logging
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from weedlens.detection.decoding import Candidates
from weedlens.detection.engines.engine import Seen
from weedlens.detection.engines.graph import InferenceGraph
from weedlens.models.network import Network
from weedlens.photos.photo import Rgb

GPU_BATCH = 8
KEPT_GRAPHS = 8

Outputs = tuple[Tensor, Tensor, Tensor]


class TorchEngine:
    """Only the candidates leave the device."""

    def __init__(self, network: Network, device: str) -> None:
        self._device = torch.device(device)
        self._on_cuda = self._device.type == "cuda"
        dtype = torch.float16 if self._on_cuda else torch.float32
        self._graph = InferenceGraph(network).to(self._device, dtype)
        self._graph.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._lock = threading.Lock()
        self._runner = lru_cache(KEPT_GRAPHS)(self._make_runner)

    @property
    def device(self) -> str:
        if self._on_cuda:
            return f"{torch.cuda.get_device_name(self._device)} (CUDA, fp16)"
        return f"{'Apple GPU' if self._device.type == 'mps' else 'CPU'} (torch, fp32)"

    @torch.no_grad()
    def run(self, tiles: Sequence[Rgb], classes: slice, floor: float, shared: bool) -> list[Seen]:
        size, seen = 1 if self._device.type == "cpu" else GPU_BATCH, []
        for start in range(0, len(tiles), size):
            rgb = torch.from_numpy(np.stack(tiles[start : start + size]))
            with self._lock:  # A captured graph writes every result to the same memory.
                signatures, scores, boxes = self._runner(rgb.shape)(rgb)
                at = (scores[..., classes].amax(2) > floor).nonzero(as_tuple=True)
                tile_ids, cells = torch.stack(at).cpu().numpy()
                class_logits, box_logits, summaries = (
                    t.float().cpu().numpy() for t in (scores[at][:, classes], boxes[at], signatures)
                )
            for index, signature in enumerate(summaries):
                own = tile_ids == index
                seen.append(Seen(Candidates(cells[own], class_logits[own], box_logits[own]), signature))
        return seen

    def _forward(self, rgb: Tensor) -> Outputs:
        signature, *logits = self._graph(rgb.to(self._device))
        flat = [level.flatten(1, 2) for level in logits]
        return signature, torch.cat(flat[:3], 1), torch.cat(flat[3:], 1)

    def _make_runner(self, shape: torch.Size) -> Callable[[Tensor], Outputs]:
        if self._on_cuda:
            try:
                return self._capture(shape)
            except RuntimeError as error:
                logging.getLogger(__name__).warning("Running without a CUDA graph: %s", error)
        return self._forward

    def _capture(self, shape: torch.Size) -> Callable[[Tensor], Outputs]:
        """At batch 1 a GPU waits on hundreds of kernel launches; a graph makes them one."""
        with torch.cuda.device(self._device):
            slot = torch.zeros(shape, dtype=torch.uint8, device=self._device)
            side = torch.cuda.Stream()  # type: ignore[no-untyped-call]
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                for _ in range(3):
                    self._forward(slot)
            torch.cuda.current_stream().wait_stream(side)
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, stream=side, capture_error_mode="thread_local"):
                outputs = self._forward(slot)

        def replay(rgb: Tensor) -> Outputs:
            slot.copy_(rgb)
            graph.replay()
            return outputs

        return replay
