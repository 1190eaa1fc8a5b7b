"""The model file: fp16 safetensors with a JSON description. Reading one does not import torch."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError
from pydantic_core import from_json
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from weedlens.errors import WeedlensError
from weedlens.models.description import FORMAT_VERSION, Description

if TYPE_CHECKING:
    from weedlens.models.network import Network

SUFFIX = ".safetensors"
DERIVED = "derived/"

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Model:
    """Unfused weights, and in `derived` the arrays that finishing computed from the training data."""

    name: str
    description: Description
    weights: Arrays
    derived: Arrays = field(default_factory=dict)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the network and its weights, and with nothing else."""
        digest = hashlib.sha256(
            self.description.model_dump_json(include={"architecture", "options"}).encode()
        )
        for name in sorted(self.weights):
            digest.update(self.weights[name].tobytes())
        return digest.hexdigest()[:24]

    def network(self) -> "Network":
        """A new, unfused fp32 network in eval mode."""
        import torch

        from weedlens.models.registry import build_network

        described = self.description
        network = build_network(described.architecture, described.class_count, **described.options)
        try:
            network.load_state_dict({name: torch.tensor(w) for name, w in self.weights.items()})
        except RuntimeError:
            raise WeedlensError(
                f"The weights of {self.name} do not fit {described.architecture}; train or copy it again."
            ) from None
        return network.eval()


def weights_of(network: "Network") -> Arrays:
    """Matrices in fp16. Vectors stay fp32: they are small, and a variance can leave fp16's range."""
    return {
        name: (tensor.half() if tensor.ndim > 1 else tensor).cpu().contiguous().numpy().copy()
        for name, tensor in network.state_dict().items()
    }


def write_model(model: Model, path: Path) -> None:
    """Write whole or not at all."""
    arrays = {**model.weights, **{DERIVED + name: a for name, a in model.derived.items()}}
    partial = path.with_suffix(".partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file(
        {name: np.require(array, requirements="C") for name, array in arrays.items()},
        partial,
        metadata={"weedlens": model.description.model_dump_json()},
    )
    partial.chmod(0o644)
    partial.replace(path)


def read_model(path: Path) -> Model:
    if not path.is_file():
        raise WeedlensError(f"There is no model file {path}.")
    try:
        with safe_open(path, "numpy") as file:
            stated = from_json((file.metadata() or {})["weedlens"])
            if stated["format_version"] > FORMAT_VERSION:
                raise WeedlensError(f"{path.name} was made by a newer weedlens; upgrade to open it.")
            description = Description.model_validate(stated)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except WeedlensError:
        raise
    except (SafetensorError, ValidationError, KeyError, TypeError, ValueError):
        raise WeedlensError(
            f"{path.name} is not a weedlens model, or is damaged; use a {SUFFIX} file from "
            "`weedlens train`, or convert an ultralytics .pt with `weedlens import`."
        ) from None
    return Model(
        path.stem,
        description,
        {name: a for name, a in arrays.items() if not name.startswith(DERIVED)},
        {name.removeprefix(DERIVED): a for name, a in arrays.items() if name.startswith(DERIVED)},
    )
