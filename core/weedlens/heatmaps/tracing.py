"""One tile's forward pass, kept so that each further heatmap costs only a short backward pass."""

import copy
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from weedlens.boxes import Boxes
from weedlens.detection.decoding import cell_boxes
from weedlens.heatmaps.methods import Features
from weedlens.heatmaps.targets import Cells, Target
from weedlens.models.blocks.ema import EMA
from weedlens.models.blocks.gcaa import GCAA
from weedlens.models.devices import best_device
from weedlens.models.model_file import Model
from weedlens.models.network import Network
from weedlens.photos.photo import Rgb

KEPT_NETWORKS = 6
HEAD_WINDOW = 5  # cells: what a branch's two 3×3 convolutions see
GRID_NAMES = {8: "fine", 16: "medium", 32: "coarse"}
_building = threading.Lock()


def traceable(model: Model, precise: bool = False) -> Network:
    """The fused network, shared between threads. It is bfloat16 where that is fast, unless `precise`."""
    device = best_device()
    halved = not precise and device == "cpu" and torch.cpu._is_avx512_bf16_supported()
    with _building:
        return _traceable(model, device, torch.bfloat16 if halved else torch.float32)


@lru_cache(KEPT_NETWORKS)
@torch.inference_mode(False)
def _traceable(model: Model, device: str, dtype: torch.dtype) -> Network:
    network = model.network().fused()
    network.to(device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
    # Weights take no gradient, so autograd records nothing before the shallowest layer on offer.
    shallowest = min(min(layers) for layers in network.landmarks.values())
    network.model[shallowest].register_forward_hook(lambda block, inputs, output: output.requires_grad_())
    return network


class Trace:
    """Leaving inference mode also turns gradients on, whatever the caller has set."""

    @torch.inference_mode(False)
    def __init__(self, network: Network, rgb: Rgb, classes: slice) -> None:
        self._network, self._classes, self._size_wh = network, classes, (rgb.shape[1], rgb.shape[0])
        weight = next(network.parameters())
        images = torch.tensor(rgb[None], device=weight.device).permute(0, 3, 1, 2).to(weight.dtype) / 255
        self._features = network.features(images)
        self._levels = [self._features[index] for index in network.inputs[-1]]

    @cached_property
    @torch.no_grad()
    def scores(self) -> NDArray[np.float32]:
        """(cells, the crop's classes), in 0..1."""
        branches = zip(self._network.head.cv3, self._levels, strict=True)
        logits = torch.cat([branch(level)[0, self._classes].flatten(1) for branch, level in branches], 1)
        return _array(logits.float().sigmoid().T)

    @torch.no_grad()
    def boxes(self, cells: Cells) -> Boxes:
        """The boxes that these cells, in rising order, predict."""
        return cell_boxes(_array(self._logits(self._network.head.cv2, cells)), cells, self._size_wh)

    def activations(self, layer: int) -> Features:
        return _array(self._features[layer])

    @torch.inference_mode(False)
    def gradients(self, target: Target, layers: Sequence[int]) -> dict[int, Features]:
        """One backward pass, as far as the shallowest of `layers`. Those off its path are left out."""
        cells, rows = np.unique(target.cells, return_inverse=True)
        logits = self._logits(self._network.head.cv3, cells)[:, self._classes].float()
        score = logits[rows, target.class_ids] @ logits.new_tensor(target.weights)
        features = [self._features[layer] for layer in layers]
        found = torch.autograd.grad(score, features, retain_graph=True, allow_unused=True)
        return {layer: _array(one) for layer, one in zip(layers, found, strict=True) if one is not None}

    @torch.no_grad()
    def attention(self) -> dict[str, NDArray[np.float32]]:
        """Each EMA and GCAA gate, averaged over its groups or channels."""
        return {
            f"{kind}, {GRID_NAMES[self._size_wh[0] // gate.shape[3]]} grid": _array(gate.float().mean((0, 1)))
            for block, sources in zip(self._network.model, self._network.inputs, strict=True)
            if has_attention(block)
            for kind, gate in _gates(block, [self._features[index] for index in sources])
        }

    def _logits(self, branches: nn.ModuleList, cells: Cells) -> Tensor:
        """A head branch's output at `cells`, which are in rising order."""
        parts, first = [], 0
        for branch, level in zip(branches, self._levels, strict=True):
            count = level.shape[2] * level.shape[3]
            if len(own := cells[(cells >= first) & (cells < first + count)] - first):
                parts.append(at_cells(branch, level, *np.divmod(own, level.shape[3])))
            first += count
        return torch.cat(parts)


def at_cells(branch: nn.Module, level: Tensor, rows: Cells, columns: Cells) -> Tensor:
    """`branch(level)` at some cells, as (cells, channels), computed only in a window round each."""
    height, width = level.shape[2:]
    if len(rows) * HEAD_WINDOW**2 >= height * width or min(height, width) < HEAD_WINDOW:
        return branch(level)[0].permute(1, 2, 0)[rows, columns]
    # A window stops at the map's edge, so the branch's own padding falls where it should.
    top = (rows - HEAD_WINDOW // 2).clip(0, height - HEAD_WINDOW)
    left = (columns - HEAD_WINDOW // 2).clip(0, width - HEAD_WINDOW)
    span = np.arange(HEAD_WINDOW)
    windows = level[0].permute(1, 2, 0)[top[:, None, None] + span[:, None], left[:, None, None] + span]
    return branch(windows.permute(0, 3, 1, 2))[np.arange(len(rows)), :, rows - top, columns - left]


def has_attention(block: nn.Module) -> bool:
    return any(isinstance(part, EMA | GCAA) for part in block.modules())


def _gates(block: nn.Module, inputs: list[Tensor]) -> Iterator[tuple[str, Tensor]]:
    """Run a copy of the block, since a hook on the shared one would catch other threads' photos."""
    private = copy.deepcopy(block)
    gates: list[Tensor] = []
    attending = [part for part in private.modules() if isinstance(part, EMA | GCAA)]
    for part in attending:
        part.gate.register_forward_hook(lambda gate, logits, output: gates.append(output))
    private(*inputs)
    return zip((type(part).__name__ for part in attending), gates, strict=True)


def _array(tensor: Tensor) -> NDArray[np.float32]:
    return tensor.detach().float().cpu().numpy()
