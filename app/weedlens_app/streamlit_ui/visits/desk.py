"""What the server holds for all visitors: whose shelf is whose, the open visits and their scans."""

import hashlib
import logging
import secrets
import shutil
import threading
import time
from functools import cache, cached_property
from pathlib import Path

import weedlens
from weedlens.errors import WeedlensError
from weedlens.survey.records import ModelChoice
from weedlens.survey.scanning import choice_of, scan
from weedlens.survey.shelf import Shelf
from weedlens.survey.visit import Visit
from weedlens.survey.visit_file import SUFFIX
from weedlens_app import wording
from weedlens_app.settings import MEGABYTE, ListedModel, Settings, available_models

PUBLIC_VISITS = 5
PUBLIC_VISITOR_MB = 400
PUBLIC_KEEP_HOURS = 24
CORRECTIONS_HEADROOM = 1.1
SCANS_AT_ONCE = 2


class Desk:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._lock, self._scanning = threading.Lock(), threading.Semaphore(SCANS_AT_ONCE)
        self._visits: dict[Path, Visit] = {}
        self._scans: dict[Path, threading.Thread] = {}
        self._faults: dict[tuple[Path, ModelChoice], str] = {}

    def ticket(self, visitor: str) -> str:
        """The secret part of the addresses of a visitor's shelf. On one's own server all share a shelf."""
        return visitor if self.settings.public else self._own_ticket

    def shelf(self, ticket: str) -> Shelf | None:
        if self.settings.public:
            return Shelf(self._visitors_dir / hashlib.sha256(ticket.encode()).hexdigest()[:32])
        genuine = secrets.compare_digest(ticket.encode(), self._own_ticket.encode())
        return Shelf(self.settings.visits_dir) if genuine else None

    def open(self, shelf: Shelf, key: str) -> Visit:
        """A file is checked when it is first opened, and not at each request."""
        if (path := shelf.path(key)) not in self._visits:
            self._visits[path] = shelf.open(key)
        return self._visits[path]

    def sweep(self) -> None:
        """Drop the visits of a public server's visitors who are long gone."""
        with self._lock:
            for folder in self._visitors_dir.glob("*"):
                if time.time() - folder.stat().st_mtime > 3600 * PUBLIC_KEEP_HOURS:
                    shutil.rmtree(folder, ignore_errors=True)
            self._visits = {path: visit for path, visit in self._visits.copy().items() if path.exists()}

    def make_room(
        self, shelf: Shelf, size_bytes: int = 0, new_visit: bool = False, correction: bool = False
    ) -> None:
        """On a public server, refuse what is over a limit. A full disk still has room for corrections."""
        if not self.settings.public:
            return
        with self._lock:
            sizes = {path: path.stat().st_size for path in self._visitors_dir.glob(f"*/*{SUFFIX}")}
        own = [size for path, size in sizes.items() if path.parent == shelf.folder]
        unit = MEGABYTE * (CORRECTIONS_HEADROOM if correction else 1)
        if sum(own) + size_bytes > PUBLIC_VISITOR_MB * unit or len(own) + new_visit > PUBLIC_VISITS:
            raise WeedlensError(
                f"This server keeps {PUBLIC_VISITS} visits and {PUBLIC_VISITOR_MB} MB for each visitor; "
                "download a visit and delete it, or run weedlens on your own machine."
            )
        if sum(sizes.values()) + size_bytes > self.settings.limits.disk_mb * unit:
            raise WeedlensError("This server is full; try later, or run weedlens on your own machine.")

    def listed(self, model: ModelChoice) -> ListedModel:
        for listed in available_models(self.settings):
            if listed.title == model.title:
                return listed
        raise WeedlensError(f"This server has no model {model.title}; choose another on the Photos page.")

    def progress(self, visit: Visit) -> tuple[int, str]:
        """How many photos wait for the model, and what stops them, if anything. Asking sets it to work."""
        if (model := visit.settings().model) is None:
            return 0, ""
        waiting = len(visit.unseen_by(model.key))
        with self._lock:
            fault = self._faults.get((visit.path, model), "") if waiting else ""
            if waiting and not fault and visit.path not in self._scans:
                self._scans[visit.path] = threading.Thread(
                    target=self._scan, args=(visit, model), daemon=True
                )
                self._scans[visit.path].start()
        return waiting, fault

    def try_again(self, visit: Visit) -> None:
        with self._lock:
            self._faults = {key: fault for key, fault in self._faults.items() if key[0] != visit.path}

    @cached_property
    def _own_ticket(self) -> str:
        """Kept on disk, so that edits which wait in a browser are still taken after a restart."""
        path = self.settings.visits_dir / ".ticket"
        with self._lock:
            if not path.exists() or not path.stat().st_size:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(0o600)
                path.write_text(secrets.token_hex(16), "ascii")
            return path.read_text("ascii")

    @property
    def _visitors_dir(self) -> Path:
        return self.settings.visits_dir / "visitors"

    def _scan(self, visit: Visit, model: ModelChoice) -> None:
        fault = ""
        try:
            with self._scanning:
                detector = weedlens.load(self.listed(model).path, model.crop)
                present = choice_of(detector.model, detector.crop, model.title, model.view)
                if present != model and visit.settings().model == model:  # The file has new weights.
                    visit.configure(model=present)
                scan(visit, detector, self._second_opinion(model))
        except WeedlensError as error:
            fault = str(error)
        except Exception:
            logging.getLogger(__name__).exception("Scanning %s failed.", visit.name)
            fault = wording.FAULT
        with self._lock:
            del self._scans[visit.path]
            if fault:
                self._faults[visit.path, model] = fault

    def _second_opinion(self, model: ModelChoice) -> "weedlens.Detector | None":
        """Another model with the same crop and classes."""
        names = [plant.name for plant in model.classes]
        for listed in available_models(self.settings):
            for crop in listed.description.crops if listed.title != model.title else ():
                if crop.name == model.crop and [plant.name for plant in crop.classes] == names:
                    return weedlens.load(listed.path, crop.name)
        return None


@cache
def desk_of(settings: Settings) -> Desk:
    return Desk(settings)
