"""INT8 from the activation ranges in a model file.

NNCF needs photos to place its quantisers, and a user's machine has none. The file instead holds
the range of each convolution's input under the convolution's name, which outlives any runtime.
"""

import platform
from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np
import openvino as ov
from openvino import opset13 as ops

# These only move values about, so they run on bytes if what feeds them is quantised.
PASSING = {"Concat", "Split", "VariadicSplit", "MaxPool", "Slice", "StridedSlice"}

Range = tuple[float, float]


def quantise(graph: ov.Model, ranges: Mapping[str, Range]) -> None:
    """Quantise, in place, the convolutions named in `ranges` and what feeds them."""
    groups: list[tuple[set[ov.Output], Range]] = []
    for node in graph.get_ordered_ops():
        if node.get_type_name() != "Convolution":
            continue
        weights = node.input_value(1).get_node()
        name = weights.get_friendly_name().removeprefix("self.network.").removesuffix(".weight")
        if name not in ranges:
            continue
        node.input(1).replace_source_output(_quantised_weights(weights.get_data()).output(0))
        # Everything that meets in a concatenation must share one scale.
        sources, (low, high) = set(_sources(node.input_value(0))), ranges[name]
        for group in [group for group in groups if group[0] & sources]:
            groups.remove(group)
            sources, low, high = sources | group[0], min(low, group[1][0]), max(high, group[1][1])
        groups.append((sources, (low, high)))
    for sources, bounds in groups:
        for source in sources:
            readers = source.get_target_inputs()
            quantiser = _quantiser(source, *bounds)
            for reader in readers:
                reader.replace_source_output(quantiser.output(0))
    graph.validate_nodes_and_infer_types()


def _sources(value: ov.Output) -> Iterator[ov.Output]:
    node = value.get_node()
    kind = node.get_type_name()
    if kind in PASSING or (kind == "Interpolate" and node.get_attributes()["mode"] == "nearest"):
        for source in node.input_values() if kind == "Concat" else [node.input_value(0)]:
            yield from _sources(source)
    else:
        yield value


def _quantiser(value: ov.Output, low: float, high: float) -> ov.Node:
    """256 levels, one of them exactly zero, because zero is what convolutions pad with."""
    below = int(np.ceil(255 * max(-low, 0) / max(high - low, 1e-6)).clip(0, 254))
    step = max(high / (255 - below), -low / max(below, 1), 1e-8)
    bounds = [np.float32(-below * step), np.float32((255 - below) * step)]
    return ops.fake_quantize(value, *bounds, *bounds, 256)


def _quantised_weights(weights: np.ndarray) -> ov.Node:
    step = np.maximum(np.abs(weights).max((1, 2, 3), keepdims=True), 1e-8) / 127
    levels = ops.constant(np.round(weights / step).astype(np.int8))
    return ops.multiply(ops.convert(levels, np.float32), step.astype(np.float32))


@cache
def int8_is_exact() -> bool:
    """Whether this CPU sums INT8 products fully. Without VNNI, x86 saturates at 16 bits."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return False
    image = ops.parameter([1, 32, 4, 4], np.float32)
    weights = _quantised_weights(np.ones((32, 32, 3, 3), np.float32))
    total = ops.convolution(_quantiser(image.output(0), 0, 1), weights, [1, 1], [0, 0], [0, 0], [1, 1])
    probe = ov.Core().compile_model(ov.Model([total], [image]), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return bool(np.allclose(probe(np.ones((1, 32, 4, 4), np.float32))[0], 32 * 9, rtol=0.01))
