"""Where and in what precision training runs."""

import atexit
import os
from contextlib import suppress
from dataclasses import dataclass

import torch

from weedlens.errors import WeedlensError
from weedlens.models.devices import best_device
from weedlens.process import core_count, keep_freed_memory


@dataclass(frozen=True)
class Hardware:
    """A device, its mixed-precision type if it has a fast one, and its place under `torchrun`."""

    device: torch.device
    half: torch.dtype | None
    rank: int = 0
    world_size: int = 1

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.half, enabled=self.half is not None)

    @property
    def loader_workers(self) -> int:
        """On a CPU every core is busy with the network, so loading there gains nothing."""
        return 0 if self.device.type == "cpu" else min(12, max(1, core_count() - 1))

    def __str__(self) -> str:
        place = f"CPU, {core_count()} threads" if self.device.type == "cpu" else str(self.device)
        return f"{place}, {str(self.half or torch.float32).removeprefix('torch.')}"


def _usable(name: str) -> torch.device:
    with suppress(RuntimeError):
        device = torch.device(name)
        count = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": torch.mps.device_count()}
        if (device.index or 0) < count.get(device.type, 0):
            return device
    raise WeedlensError(f"This machine has no device {name!r}; leave it out to take the fastest.")


def set_up_hardware(device: str | None = None) -> Hardware:
    """Claim the device and, under `torchrun`, join the other processes."""
    chosen, half = _usable(device or best_device()), None
    if chosen.type == "cuda":
        chosen = torch.device("cuda", int(os.environ.get("LOCAL_RANK", chosen.index or 0)))
        torch.cuda.set_device(chosen)
        half = torch.bfloat16 if torch.cuda.is_bf16_supported(False) else torch.float16
    elif chosen.type == "cpu":
        torch.set_num_threads(core_count())
        keep_freed_memory()
        half = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        return Hardware(chosen, half)
    if not torch.distributed.is_initialized():
        torch.distributed.init_process_group("nccl" if chosen.type == "cuda" else "gloo")
        atexit.register(torch.distributed.destroy_process_group)
    return Hardware(chosen, half, torch.distributed.get_rank(), torch.distributed.get_world_size())
