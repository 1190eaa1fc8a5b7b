"""Who is here. A visitor is a long random token, and all that it holds is bounded and expires."""

import shutil
import tempfile
import threading
import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from weakref import WeakValueDictionary, finalize

from weedlens.errors import WeedlensError
from weedlens_app.lab.bench import Bench
from weedlens_app.settings import MEGABYTE, Limits, ListedModel

MOST_VISITORS = 500


class Expired(WeedlensError):
    """The viewer answers this by sending its files again."""


@dataclass(eq=False)
class Visitor:
    bench: Bench | None = None
    models: list[ListedModel] = field(default_factory=list)
    seen_s: float = 0

    @cached_property
    def folder(self) -> Path:
        """For uploaded models. It is deleted with the visitor."""
        folder = Path(tempfile.mkdtemp(prefix="weedlens-"))
        finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return folder

    def bench_of(self, photo: str) -> Bench:
        if (bench := self.bench) is None or bench.id != photo:
            raise Expired("The server no longer has this photo; open it again.")
        return bench


class Visitors:
    def __init__(self, limits: Limits) -> None:
        self._limits, self._lock = limits, threading.Lock()
        self._by_token: dict[str, Visitor] = {}  # the longest idle first
        self._in_use: WeakValueDictionary[str, Visitor] = WeakValueDictionary()

    def find(self, token: str) -> Visitor:
        """A stranger gets an empty visitor, which costs nothing until it is kept."""
        with self._lock:
            return self._in_use.setdefault(token, Visitor())

    def keep(self, token: str, visitor: Visitor) -> None:
        if visitor.bench or visitor.models:
            with self._lock:
                self._by_token.pop(token, None)
                self._by_token[token], visitor.seen_s = visitor, time.monotonic()
            self.sweep()

    def sweep(self) -> None:
        """Forget the idle, then the longest idle until the rest fit. The newest always stays while active."""
        oldest_s = time.monotonic() - 60 * self._limits.keep_minutes
        with self._lock:
            held = 0
            for rank, (token, visitor) in enumerate(reversed(list(self._by_token.items()))):
                held += visitor.bench.size_bytes if visitor.bench else 0
                crowded = rank >= MOST_VISITORS or (rank > 0 and held > self._limits.memory_mb * MEGABYTE)
                if crowded or visitor.seen_s < oldest_s:
                    del self._by_token[token]
