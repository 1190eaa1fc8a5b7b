"""The training loop and its checkpoint."""

import itertools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.nn.parallel import DistributedDataParallel
from torch.optim.swa_utils import AveragedModel
from torch.utils.data import DataLoader

from weedlens.errors import WeedlensError
from weedlens.models.network import Network
from weedlens.training.batches import Batch, Batches
from weedlens.training.optimizers import build_optimizers, rate_factor
from weedlens.training.recipe import Recipe
from weedlens.training.student import LOSS_NAMES, Student

CHECKPOINT_SECONDS = 30.0
AVERAGE_DECAY = 0.995
MAX_GRADIENT_NORM = 10.0


@dataclass(frozen=True)
class Progress:
    """Where a run stands. `seconds` counts training time across restarts."""

    fraction: float
    step: int
    images: int
    seconds: float
    losses: dict[str, float]

    @property
    def seconds_left(self) -> float:
        return self.seconds * (1 - self.fraction) / max(self.fraction, 1e-9)


class Loop:
    """Trains a student. A run that is killed and started again ends with the very same weights."""

    def __init__(
        self, student: Student, batches: Batches, recipe: Recipe, photos: int, checkpoint: Path
    ) -> None:
        self.student, self.batches, self.recipe, self.checkpoint = student, batches, recipe, checkpoint
        self.hardware = student.hardware
        self.images_per_step = recipe.batch * self.hardware.world_size
        self.total_steps = math.ceil(recipe.epochs * photos / self.images_per_step)
        self.optimizers = build_optimizers(student, recipe, self.hardware.half)
        self.scaler = torch.amp.GradScaler("cuda", enabled=self.hardware.half == torch.float16)
        self.average = AveragedModel(student.network, multi_avg_fn=_blend, use_buffers=True)
        self.step, self.seconds = 0, 0.0
        if saved := self._load():
            self.step, self.seconds = saved["step"], saved["seconds"]
            for part, state in zip(self._parts, saved["parts"], strict=True):
                part.load_state_dict(state)

    def run(self, report: Callable[[Progress], None]) -> Network:
        """Train to the end and return the averaged network. `report` may raise to stop the run."""
        model: Student | DistributedDataParallel = self.student
        if self.hardware.world_size > 1:
            model = DistributedDataParallel(self.student)
        loader = DataLoader(
            self.batches,
            batch_size=None,
            sampler=self._keys(),
            num_workers=self.hardware.loader_workers,
            pin_memory=self.hardware.device.type == "cuda",
        )
        batches, saved_at, clock = iter(loader), self.seconds, time.perf_counter()
        while self._fraction(self.step) < 1:
            losses = self._update(model, batches)
            now = time.perf_counter()
            self.seconds, clock = self.seconds + self._agreed(now - clock), now
            if self.seconds - saved_at > CHECKPOINT_SECONDS or self._fraction(self.step) >= 1:
                self._save()
                saved_at = self.seconds
            fraction, images = min(self._fraction(self.step), 1), self.step * self.images_per_step
            report(Progress(fraction, self.step, images, self.seconds, losses))
        assert isinstance(self.average.module, Network)
        return self.average.module

    def _update(self, model: Student | DistributedDataParallel, batches: Iterator[Batch]) -> dict[str, float]:
        recipe, fraction = self.recipe, self._fraction(self.step)
        for remaining in reversed(range(recipe.batches_per_update)):
            torch.manual_seed(hash((recipe.seed, self.hardware.rank, self.step)) % 2**63)
            quiet = remaining and isinstance(model, DistributedDataParallel)
            with model.no_sync() if quiet else nullcontext():  # type: ignore[operator]
                losses = model(next(batches))
                self.scaler.scale(losses.sum() * self.images_per_step).backward()
            self.step += 1
        values = dict(zip(LOSS_NAMES, losses.tolist(), strict=True))
        if not (self.scaler.is_enabled() or math.isfinite(sum(values.values()))):
            raise WeedlensError(f"The loss blew up at step {self.step}; try a lower learning rate.")
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = recipe.learning_rate * rate_factor(fraction)
            optimizer.param_groups[-1]["lr"] = optimizer.param_groups[0]["lr"]
            self.scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(self.student.parameters(), MAX_GRADIENT_NORM, foreach=True)
        for optimizer in self.optimizers:
            self.scaler.step(optimizer)
            optimizer.zero_grad()
        self.scaler.update()
        self.average.update_parameters(self.student.network)
        return values

    def _fraction(self, step: int) -> float:
        minutes = self.recipe.minutes
        return self.seconds / (60 * minutes) if minutes else step / self.total_steps

    def _keys(self) -> Iterator[tuple[int, bool]]:
        for step in itertools.count(self.step):
            yield step, self._fraction(step) >= 1 - self.recipe.late_share

    def _agreed(self, seconds: float) -> float:
        """The first process's clock, so that all of them stop at the same step."""
        if self.hardware.world_size == 1:
            return seconds
        shared = torch.tensor(seconds, device=self.hardware.device)
        torch.distributed.broadcast(shared, 0)
        return shared.item()

    @property
    def _parts(self) -> list[torch.nn.Module | torch.optim.Optimizer | torch.amp.GradScaler]:
        return [self.student, self.average, self.scaler, *self.optimizers]

    def _load(self) -> dict[str, Any] | None:
        """The first process's checkpoint, since other hosts need not share its disk."""
        found = self.hardware.rank == 0 and self.checkpoint.exists()
        saved = [torch.load(self.checkpoint, "cpu", weights_only=True) if found else None]
        if self.hardware.world_size > 1:
            torch.distributed.broadcast_object_list(saved, 0)
        return saved[0]

    def _save(self) -> None:
        if self.hardware.rank == 0:
            partial, parts = self.checkpoint.with_suffix(".partial"), [p.state_dict() for p in self._parts]
            torch.save({"step": self.step, "seconds": self.seconds, "parts": parts}, partial)
            partial.replace(self.checkpoint)


def _blend(
    averages: Sequence[torch.Tensor], latest: Sequence[torch.Tensor], count: torch.Tensor | int
) -> None:
    """An exponential average whose memory starts short, so that the first weights soon fade."""
    if averages[0].is_floating_point():
        torch._foreach_lerp_(list(averages), list(latest), max(1 - AVERAGE_DECAY, 15 / (15 + int(count))))
