"""Turning a user's ultralytics detector into a weedlens model."""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from weedlens.errors import WeedlensError
from weedlens.models.checkpoint import Saved, read_checkpoint
from weedlens.models.description import Crop, Description, PlantClass, Role
from weedlens.models.layer_table import ACTIVATIONS, ULTRALYTICS, Block, build_from_table
from weedlens.models.model_file import Model, weights_of
from weedlens.models.network import Network

DEFAULT_CROP = "field"
HEADS = ("Detect", "v10Detect")


def read_ultralytics(
    path: Path,
    crop: str = DEFAULT_CROP,
    roles_of: Callable[[list[str]], Sequence[Role]] = lambda names: ["weed"] * len(names),
) -> Model:
    """A one-crop model with the checkpoint's classes. Nothing in the file is run, and nothing fetched.

    YOLOv10 and YOLO26 keep their one-to-many branch, whose boxes go through suppression like ours.
    """
    saved, arguments = read_checkpoint(path)
    try:
        options = _options(saved)
        names = saved.state["names"]
        names = [str(names[index]) for index in range(len(names))]
        network = build_from_table(len(names), options)
        _take_weights(network, saved)
        size = arguments.get("imgsz") or 640
        described = Crop(
            name=crop,
            classes=tuple(PlantClass(name=n, role=r) for n, r in zip(names, roles_of(names), strict=True)),
            input_size=32 * math.ceil((size if isinstance(size, int) else max(size)) / 32),
        )
    except WeedlensError as error:
        raise WeedlensError(f"{path.name} cannot be imported. {error}") from None
    except ValidationError:
        raise WeedlensError(f"{path.name} has more than 1,000 classes or an input above 2,048 px.") from None
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise WeedlensError(f"{path.name} is damaged; use the best.pt that training wrote.") from None
    description = Description(
        architecture=ULTRALYTICS,
        options=options,
        crops=(described,),
        levels_exposure=False,
        training=({"architecture": ULTRALYTICS, "imported_from": path.name},),
    )
    return Model(path.stem, description, weights_of(network))


def table_options(config: Mapping[str, Any]) -> dict[str, Any]:
    """A `LayerTable`'s fields for one of ultralytics' model YAMLs, with its default activation."""
    backbone, (*neck, (outputs, _, head, _)) = (
        [_row(*row) for row in config[key]] for key in ("backbone", "head")
    )
    if head not in HEADS:
        raise WeedlensError(f"Its head is {head!s:.40}; weedlens takes YOLO detectors with a Detect head.")
    if len(outputs) != 3:
        raise WeedlensError(f"Its head reads {len(outputs)} levels; weedlens takes three (P3, P4 and P5).")
    blocks = {block for _, _, block, _ in backbone + neck}
    if unknown := sorted(blocks - set(get_args(Block))):
        raise WeedlensError(f"It has blocks that weedlens does not build: {', '.join(unknown):.200}.")
    scales = config.get("scales") or {}
    scale = config.get("scale") or next(iter(scales), None)
    unscaled = (config.get("depth_multiple", 1), config.get("width_multiple", 1), 4096)
    depth, width, max_channels = scales[scale] if scales else unscaled
    return {
        "backbone": backbone,
        "neck": neck,
        "outputs": [index % (len(backbone) + len(neck)) for index in outputs],
        "scale": scale if scale in ("m", "l", "x") else "n",
        "depth": depth,
        "width": width,
        "max_channels": max_channels,
        "light_head": head == "v10Detect" or bool(blocks & {"C3k2", "A2C2f", "C2fCIB"}),
        "bins": config.get("reg_max", 16),
    }


def _row(inputs: Any, repeats: int, block: str, arguments: list[Any]) -> list[Any]:
    block = "nn.Identity" if block == "Silence" else block  # Its name in early YOLOv9e files.
    return [inputs, repeats, block, [None if argument == "None" else argument for argument in arguments]]


def _options(saved: Saved) -> dict[str, Any]:
    """The same YAML built other networks in other releases, so the saved modules have the last word."""
    if not saved.origin.startswith("ultralytics."):
        raise WeedlensError(
            "It was not made by the ultralytics package; models from the YOLOv5 and YOLOv7 repositories "
            "have anchor-based heads, which weedlens does not read."
        )
    options, modules = table_options(saved.state["yaml"]), dict(saved.modules())
    rows = options["backbone"] + options["neck"]
    for index, (_, _, block, arguments) in enumerate(rows):
        if block == "SPPF" and len(arguments) == 2 and modules[f"model.{index}.cv1.act"].kind == "Identity":
            arguments += [3, False]
    options["light_head"] = f"model.{len(rows)}.cv3.0.0.0" in modules
    options["activation"] = next(module.kind for path, module in modules.items() if path.endswith(".act"))
    if options["activation"] not in ACTIVATIONS:
        raise WeedlensError(
            f"Its activation is {options['activation']}, not one of {', '.join(ACTIVATIONS)}."
        )
    return options


def _take_weights(network: Network, saved: Saved) -> None:
    tensors = {name: tensor for name, tensor in saved.tensors().items() if ".one2one_" not in name}
    if not any(name.endswith(".bn.weight") for name in tensors):
        raise WeedlensError("It was saved after fusing; use the best.pt that training wrote.")
    shapes = {name: tensor.shape for name, tensor in network.state_dict().items()}
    ours = {path: type(m).__name__ for path, m in network.named_modules(remove_duplicate=False)}
    changed = [
        path for path, m in saved.modules() if path.endswith(".act") and ours.get(path, m.kind) != m.kind
    ]
    changed += [n for n in shapes | tensors if n not in tensors or shapes.get(n) != tensors[n].shape]
    if changed:
        raise WeedlensError(
            f"Its {changed[0]:.80} differs from its own YAML; weedlens takes no pruned or patched network."
        )
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise WeedlensError("Some of its weights are not numbers; its training diverged.")
    network.load_state_dict(tensors)
