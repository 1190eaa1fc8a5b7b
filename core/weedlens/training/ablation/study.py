"""A study: the conditions that all rows share, and the folder that holds its runs' results."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from weedlens.datasets.dataset import Dataset
from weedlens.datasets.writing import check_outside
from weedlens.errors import WeedlensError
from weedlens.evaluation.scoring import Scores
from weedlens.evaluation.size import Size
from weedlens.models.description import Frozen
from weedlens.training.ablation.tables import Table, Variant
from weedlens.training.recipe import Recipe
from weedlens.training.sizing import checked_input_size

CONDITIONS, RESULT = "conditions.json", "result.json"


class Result(Frozen):
    """One run. `left_out` is its mAP50 without each group of twins in turn, for the noise of the photos."""

    scores: Scores
    left_out: tuple[float, ...]
    size: Size
    images_seen: int
    minutes: float
    hardware: str


class Run(NamedTuple):
    title: str
    variant: Variant
    seed: int


@dataclass(frozen=True, eq=False)
class Study:
    """Every run trains on `train`, takes its threshold from `val`, and is scored on `split`."""

    dataset: Dataset
    recipe: Recipe
    input_size: int
    seeds: int
    split: str
    out: Path

    def __post_init__(self) -> None:
        checked_input_size(self.input_size)
        check_outside(self.out, self.dataset.root)
        for split in ("train", "val", self.split):
            if not any(len(example.class_ids) for example in self.dataset.splits.get(split, ())):
                raise WeedlensError(
                    f"{self.dataset.name} has no boxes in {split!r}; see `weedlens data check`."
                )
        if self.recipe.teacher or self.recipe.frozen_layers or self.recipe.box_loss:
            raise WeedlensError(
                "Each row has its own box loss and trains from scratch; "
                "take teacher, frozen_layers and box_loss out of the recipe."
            )

    def runs(self, table: Table) -> Iterator[Run]:
        """Seed by seed, so that a study that is cut short has every row."""
        for seed in range(self.seeds):
            yield from (Run(row.title, row.variant, seed) for row in table.rows if row.variant)

    def folder(self, run: Run) -> Path:
        return self.out / "runs" / run.variant.name / f"seed-{run.seed}"

    def result(self, run: Run) -> Result | None:
        """None until the run has ended. A folder begun under other conditions is refused."""
        folder = self.folder(run)
        try:
            before = json.loads((folder / CONDITIONS).read_bytes())
            if changed := [key for key, value in self._conditions.items() if before[key] != value]:
                raise WeedlensError(
                    f"{folder} holds a run with a different {' and '.join(changed)}; "
                    "repeat that run's command, or choose another folder."
                )
            return Result.model_validate_json((folder / RESULT).read_bytes())
        except WeedlensError:
            raise
        except FileNotFoundError:
            return None
        except (KeyError, TypeError, ValueError):
            raise WeedlensError(
                f"{folder} is damaged; copy it again, or delete it to repeat the run."
            ) from None

    def begin(self, run: Run) -> Path:
        self.folder(run).mkdir(parents=True, exist_ok=True)
        _write(self.folder(run) / CONDITIONS, json.dumps(self._conditions, indent=2))
        return self.folder(run)

    def end(self, run: Run, result: Result) -> None:
        _write(self.folder(run) / RESULT, result.model_dump_json())
        (self.folder(run) / "checkpoint.pt").unlink(missing_ok=True)

    @cached_property
    def _conditions(self) -> dict[str, Any]:
        """Without paths, so that runs from other machines match."""
        digest = hashlib.sha256(repr(self.dataset.classes).encode())
        for split in ("train", "val", self.split):
            for example in self.dataset.splits[split]:
                digest.update(f"{split}/{example.path.name}".encode(errors="replace"))
                digest.update(example.xyxy_unit.tobytes() + example.class_ids.tobytes())
        return {
            "dataset": digest.hexdigest(),
            "recipe": self.recipe.model_dump(mode="json", exclude={"seed"}),
            "input size": self.input_size,
            "split": self.split,
        }


def _write(path: Path, text: str) -> None:
    partial = path.with_name(f"{path.name}.partial")
    partial.write_text(text, "utf-8")
    partial.replace(path)
