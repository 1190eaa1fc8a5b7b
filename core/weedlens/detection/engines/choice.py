"""Picking the fastest engine that is right on this machine."""

from importlib.util import find_spec
from typing import Literal

from weedlens.detection.engines.engine import Engine
from weedlens.errors import WeedlensError
from weedlens.models.devices import best_device
from weedlens.models.model_file import Model

EngineName = Literal["auto", "cuda", "mps", "torch", "int8", "bf16", "fp32"]


def make_engine(model: Model, name: EngineName = "auto") -> Engine:
    """`int8`, `bf16` and `fp32` are OpenVINO's; `torch` is plain torch on the CPU."""
    chosen = _fastest(model) if name == "auto" else name
    if chosen == "int8" or chosen == "bf16" or chosen == "fp32":
        from weedlens.detection.engines.openvino_engine import OpenVinoEngine

        return OpenVinoEngine(model, chosen)
    from weedlens.detection.engines.torch_engine import TorchEngine

    try:
        return TorchEngine(model.network(), "cpu" if chosen == "torch" else chosen)
    except (RuntimeError, AssertionError) as error:
        raise WeedlensError(f"The engine {chosen!r} cannot run here; use auto. ({error})") from None


def _fastest(model: Model) -> str:
    if (device := best_device()) != "cpu":
        return device
    if not find_spec("openvino"):
        return "torch"
    from weedlens.detection.engines.int8 import int8_is_exact
    from weedlens.detection.engines.openvino_engine import has_bfloat16

    if model.description.int8 and int8_is_exact():
        return "int8"
    return "bf16" if has_bfloat16() else "fp32"
