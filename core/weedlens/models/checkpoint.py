"""Reading an ultralytics checkpoint without running any of it.

The file is a pickle of whole modules. Torch's weights-only reader loads it with an inert stand-in
for every class and function that it names, so nothing of theirs is imported or called.
"""

import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from weedlens.errors import WeedlensError


class Saved:
    """A pickled object: its attributes in `state`, and the full name of its class in `origin`."""

    origin = ""
    state: dict[str, Any]

    def __new__(cls, *_: object) -> "Saved":
        saved = super().__new__(cls)
        saved.state = {}
        return saved

    def __setstate__(self, state: object) -> None:
        self.state = state if isinstance(state, dict) else {}

    @property
    def kind(self) -> str:
        return self.origin.rpartition(".")[2]

    def modules(self, path: str = "") -> Iterator[tuple[str, "Saved"]]:
        """As torch's `named_modules`, with shared modules under each of their names."""
        yield path, self
        for name, child in self.state.get("_modules", {}).items():
            if isinstance(child, Saved):
                yield from child.modules(f"{path}.{name}".lstrip("."))

    def tensors(self) -> dict[str, Tensor]:
        """As torch's `state_dict`."""
        return {
            f"{path}.{name}": tensor.detach()
            for path, module in self.modules()
            for group in ("_parameters", "_buffers")
            for name, tensor in module.state.get(group, {}).items()
            if isinstance(tensor, Tensor)
        }


def read_checkpoint(path: Path) -> tuple[Saved, dict[str, Any]]:
    """The detector, averaged if training kept an average, and the arguments that it was trained with."""
    if not path.is_file():
        raise WeedlensError(f"There is no file {path}; weedlens downloads no weights, so name a local .pt.")
    try:
        names = torch.serialization.get_unsafe_globals_in_checkpoint(path)
        with torch.serialization.safe_globals([(type("Saved", (Saved,), {"origin": n}), n) for n in names]):
            checkpoint = torch.load(path, "cpu", weights_only=True)
    except (pickle.UnpicklingError, EOFError, LookupError, RuntimeError, TypeError, ValueError):
        raise WeedlensError(
            f"{path.name} is damaged or no ultralytics checkpoint; use the best.pt that training wrote."
        ) from None
    detector = checkpoint.get("ema") or checkpoint.get("model") if isinstance(checkpoint, dict) else None
    if not isinstance(detector, Saved) or not isinstance(detector.state.get("yaml"), dict):
        raise WeedlensError(
            f"{path.name} does not describe its network; use the best.pt that ultralytics' training wrote."
        )
    return detector, checkpoint.get("train_args") or {}
