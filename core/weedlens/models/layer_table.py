"""An ultralytics detector rebuilt from its table of layers.

The table arrives in model files, which may be anyone's. It can name only the blocks listed here and
holds only numbers, and its network is measured without memory before it is built.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import torch
from pydantic import ConfigDict, Field, StrictBool, ValidationError
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import FlopCounterMode
from ultralytics.nn.modules import Conv
from ultralytics.nn.tasks import parse_model

from weedlens.errors import WeedlensError
from weedlens.models.baselines import BACKBONE_LANDMARKS
from weedlens.models.description import Frozen
from weedlens.models.head import STRIDES, Head, LightHead
from weedlens.models.network import Layer, Network

ULTRALYTICS = "ultralytics"

Block = Literal[
    "A2C2f", "AConv", "ADown", "Bottleneck", "C2", "C2PSA", "C2f", "C2fCIB", "C2fPSA", "C3", "C3Ghost",
    "C3k2", "C3x", "CBFuse", "CBLinear", "Concat", "Conv", "DWConv", "ELAN1", "GhostConv", "PSA",
    "RepNCSPELAN4", "SCDown", "SPP", "SPPELAN", "SPPF", "nn.ConvTranspose2d", "nn.Identity", "nn.Upsample",
]  # fmt: skip
ACTIVATIONS = {kind.__name__: kind for kind in (nn.SiLU, nn.ReLU, nn.ReLU6, nn.Hardswish, nn.Mish)}
REPEATS_ARGUMENT = {"RepNCSPELAN4": 3, "SPPF": 2}

# YOLOv3 has 104 million parameters and 283 GFLOPs.
MAX_BLOCKS, MAX_POOL, MAX_PARAMETERS, MAX_GFLOPS, MAX_VALUES = 300, 31, 120e6, 600, 1.5e9
PROBE_PX = 640

Whole = Annotated[int, Field(strict=True, ge=-100, le=4096)]
Factor = Annotated[float, Field(gt=0, le=4)]
Wholes = Annotated[list[Whole], Field(min_length=1, max_length=8)]
Argument = StrictBool | Whole | Factor | Wholes | Literal["nearest", "bilinear"] | None
Row = tuple[
    Whole | Wholes, Annotated[int, Field(ge=1, le=40)], Block, Annotated[list[Argument], Field(max_length=8)]
]


class LayerTable(Frozen):
    """Rows are as in ultralytics' YAML: inputs, repeats, block, arguments. The head has no row."""

    model_config = ConfigDict(extra="forbid")

    backbone: Annotated[list[Row], Field(min_length=3, max_length=60)]
    neck: Annotated[list[Row], Field(max_length=60)]
    outputs: tuple[Whole, Whole, Whole]
    scale: Literal["n", "m", "l", "x"] = "n"  # Some blocks are built differently from m up.
    depth: Factor = 1
    width: Factor = 1
    max_channels: Annotated[int, Field(ge=8, le=4096)] = 4096
    activation: Literal["SiLU", "ReLU", "ReLU6", "Hardswish", "Mish"] = "SiLU"
    light_head: bool = False
    bins: Annotated[int, Field(ge=1, le=32)] = 16


class Shape(NamedTuple):
    channels: int
    stride: float


class Listed(nn.Module):
    """Hands a block its inputs as one list."""

    def __init__(self, block: nn.Module) -> None:
        super().__init__()
        self.block = block

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.block(list(inputs))


class ValueCounter(TorchDispatchMode):
    """Counts the values that operations write, which bounds the memory of a pass."""

    values = 0

    def __torch_dispatch__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:  # type: ignore[override]
        result = func(*args, **kwargs or {})
        if not func.is_view:
            parts = result if isinstance(result, tuple | list) else [result]
            self.values += sum(part.numel() for part in parts if isinstance(part, Tensor))
        return result


def build_from_table(classes: int, options: Mapping[str, Any]) -> Network:
    """`options` are the fields of a `LayerTable`."""
    try:
        table = LayerTable.model_validate(options)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][:3]))
        raise WeedlensError(
            f"The table of layers is not one that weedlens builds: {place:.60}: {first['msg']}."
        ) from None
    shapes = _measure(table.model_dump_json(), classes)
    depth = len(table.backbone)
    last_at = {shape.stride: (index,) for index, shape in enumerate(shapes[:depth]) if shape}
    if not last_at.keys() >= set(STRIDES):
        raise WeedlensError("The backbone must have layers at strides 8, 16 and 32.")
    landmarks = {name: last_at[stride] for name, stride in zip(BACKBONE_LANDMARKS, STRIDES, strict=True)}
    top_down = [i for i in range(depth, table.outputs[0]) if (shape := shapes[i]) and shape.stride == 16]
    network = Network(
        [*_layers(table), _head(table, classes, shapes)],
        {**landmarks, "neck": (top_down[-1],) if top_down else table.outputs},
    )
    for module in network.modules():
        if isinstance(module, Conv) and module.act is Conv.default_act:
            module.act = ACTIVATIONS[table.activation]()
    return network


def _layers(table: LayerTable) -> list[Layer]:
    # No activation and no head go in: parse_model would evaluate the one, and both change its classes.
    scales = {table.scale: (table.depth, table.width, table.max_channels)}
    rows = table.model_dump(mode="json")
    blocks, _ = parse_model(
        {"backbone": rows["backbone"], "head": rows["neck"], "scale": table.scale, "scales": scales}, 3, False
    )
    layers = []
    for index, block in enumerate(blocks):
        several = isinstance(block.f, list)
        inputs = tuple(index + i if i < 0 else i for i in (block.f if several else [block.f]))
        layers.append(Layer(Listed(block) if several else block, inputs))
    return layers


def _head(table: LayerTable, classes: int, shapes: tuple[Shape | None, ...]) -> Layer:
    levels = [shape for index in table.outputs if index >= 0 and (shape := shapes[index])]
    if tuple(level.stride for level in levels) != STRIDES:
        raise WeedlensError("The head must read three levels, at strides 8, 16 and 32.")
    kind = LightHead if table.light_head else Head
    return Layer(kind(classes, tuple(level.channels for level in levels), table.bins), table.outputs)


@lru_cache(16)
def _measure(table_json: str, classes: int) -> tuple[Shape | None, ...]:
    """Each layer's output, if it is one map. Refuses a network that is broken or too large."""
    table = LayerTable.model_validate_json(table_json)
    try:
        _within("blocks", sum(_blocks(row, table.depth) for row in table.backbone + table.neck), MAX_BLOCKS)
        with torch.device("meta"), torch.no_grad():
            layers = _layers(table)
            body = Network([*layers, Layer(nn.Identity())], {}).eval()
            for module in body.modules():
                if isinstance(module, nn.MaxPool2d):
                    _within("pixels of pooling window", np.max(module.kernel_size), MAX_POOL)
            with FlopCounterMode(display=False) as flops, ValueCounter() as written:
                features = body.features(torch.empty(1, 3, PROBE_PX, PROBE_PX))
                shapes = tuple(
                    Shape(x.shape[1], PROBE_PX / x.shape[2]) if isinstance(x, Tensor) else None
                    for x in features
                )
                head = _head(table, classes, shapes).block.eval()
                head(*(features[index] for index in table.outputs))
    except WeedlensError:
        raise
    except (
        ArithmeticError,
        AssertionError,
        AttributeError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ):
        raise WeedlensError("The layers in the table do not fit together.") from None
    _within("parameters", sum(p.numel() for part in (body, head) for p in part.parameters()), MAX_PARAMETERS)
    _within("GFLOPs", flops.get_total_flops() / 1e9, MAX_GFLOPS)
    _within("values in one pass", written.values, MAX_VALUES)
    return shapes


def _blocks(row: Any, depth: float) -> float:
    _, repeats, block, arguments = row
    inner = arguments[REPEATS_ARGUMENT[block] :][:1] if block in REPEATS_ARGUMENT else []
    return float(max(repeats * depth, 1) * max([1, *inner]))


def _within(what: str, amount: float, limit: float) -> None:
    if amount > limit:
        raise WeedlensError(f"The network has {amount:,.0f} {what}; the limit is {limit:,.0f}.")
