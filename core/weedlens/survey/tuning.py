"""Fine-tuning in a process of its own, which outlives the page and is watched through its folder."""

import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from weedlens.errors import WeedlensError
from weedlens.evaluation.scoring import Scores
from weedlens.models.description import Frozen
from weedlens.models.model_file import SUFFIX
from weedlens.survey.labels import labelled, safe_stem
from weedlens.survey.review import Review
from weedlens.survey.visit import Visit

LEAST_PHOTOS = 8
SILENCE_SECONDS = 120  # A job that has not touched its status for this long is dead.

_starting = threading.Lock()


class Order(Frozen):
    """`start` is the model to begin from, and `out` the file to write."""

    visit: Path
    start: Path
    start_title: str
    out: Path
    minutes: Annotated[float, Field(gt=0)]


class Status(Frozen):
    """`old` and `new` are scores on the same photos, which neither training nor its threshold has seen."""

    order: Order
    state: Literal["running", "done", "cancelled", "failed"] = "running"
    message: str = "Starting."
    fraction: float = 0
    held_out: tuple[str, ...] = ()
    old: Scores | None = None
    new: Scores | None = None


def shortfall(reviews: Sequence[Review]) -> int:
    """How many more photos with plants must be checked first."""
    return max(0, LEAST_PHOTOS - sum(bool(review.kept) for review in labelled(reviews)))


class Tuning:
    """The latest fine-tuning of one visit."""

    def __init__(self, visit_path: Path) -> None:
        self.folder = visit_path.with_suffix(".tuning")
        self.status_file, self.cancel_file = self.folder / "status.json", self.folder / "cancel"

    @classmethod
    def start(
        cls, visit: Visit, start: Path, start_title: str, models_dir: Path, name: str, minutes: float
    ) -> "Tuning":
        if missing := shortfall(visit.reviews()):
            raise WeedlensError(f"Check {missing} more photos that show plants before fine-tuning.")
        out = models_dir / f"{safe_stem(name, 'my-model')}{SUFFIX}"
        if out.exists():
            raise WeedlensError(f"There is a model named {out.stem} already; choose another name.")
        order = Order(visit=visit.path, start=start, start_title=start_title, out=out, minutes=minutes)
        with _starting:
            if any(cls(folder).running for folder in visit.path.parent.glob("*.tuning")):
                raise WeedlensError("A fine-tuning is running already; wait for it, or cancel it.")
            tuning = cls(visit.path)
            tuning.clear()
            tuning.folder.mkdir()
            tuning.write(Status(order=order))
        command = [sys.executable, "-P", "-m", "weedlens.survey.tuning_job", str(visit.path)]
        with (tuning.folder / "log.txt").open("wb") as log:
            job = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        threading.Thread(target=tuning._await, args=[job], daemon=True).start()
        return tuning

    @property
    def running(self) -> bool:
        return (status := self.status()) is not None and status.state == "running"

    def status(self) -> Status | None:
        try:
            status = Status.model_validate_json(self.status_file.read_bytes())
            silent = time.time() - self.status_file.stat().st_mtime > SILENCE_SECONDS
        except (OSError, ValidationError):
            return None
        return self._failed(status) if silent and status.state == "running" else status

    def write(self, status: Status) -> None:
        partial = self.status_file.with_suffix(".partial")
        partial.write_text(status.model_dump_json(), "utf-8")
        partial.replace(self.status_file)

    def cancel(self) -> None:
        self.cancel_file.touch()

    def clear(self) -> None:
        """A job that finds its folder gone stops."""
        shutil.rmtree(self.folder, ignore_errors=True)

    def _await(self, job: "subprocess.Popen[bytes]") -> None:
        if job.wait() and (status := self.status()) and status.state == "running":
            self.write(self._failed(status))

    def _failed(self, status: Status) -> Status:
        message = f"The fine-tuning stopped before its end; {self.folder / 'log.txt'} may say why."
        return status.model_copy(update={"state": "failed", "message": message})
