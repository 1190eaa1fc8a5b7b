"""Picking the fastest engine that is right on this machine."""

from importlib.util import find_spec
from typing import Literal, cast, get_args

from weedlens.detection.engines.engine import Engine
from weedlens.errors import WeedlensError
from weedlens.models.devices import best_device
from weedlens.models.model_file import Model

EngineName = Literal["auto", "cuda", "mps", "torch", "int8", "bf16", "fp32"]


def make_engine(model: Model, crop: str | None, name: EngineName = "auto") -> Engine:
    """`int8`, `bf16` and `fp32` are OpenVINO's; `torch` is plain torch on the CPU."""
    if name not in get_args(EngineName):
        raise WeedlensError(f"There is no engine {name!r}; choose from {', '.join(get_args(EngineName))}.")
    chosen = _fastest(model, crop) if name == "auto" else name
    if chosen in ("int8", "bf16", "fp32"):
        from weedlens.detection.engines.conversion import conversion_folder, converted
        from weedlens.detection.engines.openvino_engine import OpenVinoEngine, Precision

        ranges = int8_ranges(model, crop) if chosen == "int8" else {}
        graph, folder = converted(model, ranges), conversion_folder(model, ranges)
        return OpenVinoEngine(graph, cast(Precision, chosen), folder)
    from weedlens.detection.engines.torch_engine import TorchEngine

    network = model.network()
    try:
        return TorchEngine(network, "cpu" if chosen == "torch" else chosen)
    except (RuntimeError, AssertionError) as error:
        raise WeedlensError(f"The engine {chosen!r} cannot run here; use auto. ({error})") from None


def range_prefix(crop: str) -> str:
    return f"range/{crop}/"


def int8_ranges(model: Model, crop: str | None) -> dict[str, tuple[float, float]]:
    """Each convolution's input range on the crop's photos."""
    prefix = range_prefix(model.description.crop(crop).name)
    ranges = {
        name.removeprefix(prefix): (float(bounds[0]), float(bounds[1]))
        for name, bounds in model.derived.items()
        if name.startswith(prefix)
    }
    if not ranges:
        raise WeedlensError(f"{model.name} has no INT8 ranges; measure them with `weedlens finish`.")
    return ranges


def runs_int8() -> bool:
    if not find_spec("openvino"):
        return False
    from weedlens.detection.engines.int8 import int8_is_exact

    return int8_is_exact()


def _fastest(model: Model, crop: str | None) -> str:
    if (device := best_device()) != "cpu":
        return device
    if not find_spec("openvino"):
        return "torch"
    from weedlens.detection.engines.openvino_engine import has_bfloat16

    if model.description.crop(crop).int8 and runs_int8():
        return "int8"
    return "bf16" if has_bfloat16() else "fp32"
