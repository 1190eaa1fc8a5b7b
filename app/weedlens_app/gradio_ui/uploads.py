"""The folder of batch uploads and results: private to this server, bounded, and swept."""

import os
import shutil
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from weedlens_app.settings import MEGABYTE, Limits

SWEEP_EVERY_S = 60


@cache
def _scratch() -> "tempfile.TemporaryDirectory[str]":
    scratch = tempfile.TemporaryDirectory(prefix="weedlens-", ignore_cleanup_errors=True)
    os.environ["GRADIO_TEMP_DIR"] = scratch.name
    return scratch


def uploads_dir() -> Path:
    """Gradio keeps its files here, if this is called before any component is made. It goes at exit."""
    return Path(_scratch().name)


def sweep(folder: Path, keep_minutes: float) -> None:
    """Delete each entry in which nothing has changed for that long."""
    oldest_s = time.time() - 60 * keep_minutes
    for entry in folder.iterdir():
        with suppress(OSError):  # Gradio may be moving it just now.
            if max(path.stat().st_mtime for path in [entry, *entry.rglob("*")]) < oldest_s:
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()


def keep_sweeping(folder: Path, keep_minutes: float) -> None:
    while True:
        time.sleep(SWEEP_EVERY_S)
        sweep(folder, keep_minutes)


class UploadGuard:
    """Refuses an upload by its stated length, before any of it is stored."""

    def __init__(self, app: ASGIApp, folder: Path, limits: Limits) -> None:
        self.app, self._folder, self._limits = app, folder, limits
        self._arriving = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].rstrip("/").endswith("/gradio_api/upload"):
            return await self.app(scope, receive, send)
        stated, limits = Headers(scope=scope).get("content-length"), self._limits
        length = int(stated or 0)
        if stated is None and scope["method"] == "POST":
            answer = PlainTextResponse("An upload must state its length.", 411)
        elif length > limits.batch_photos * limits.upload_mb * MEGABYTE:
            answer = PlainTextResponse(f"That is too much at once. {limits.of_a_batch}", 413)
        elif self._stored() + self._arriving + length > limits.disk_mb * MEGABYTE:
            text = f"The server has no room for these now. Send fewer, or wait {limits.keep_minutes} minutes."
            answer = PlainTextResponse(text, 507)
        else:
            self._arriving += length
            try:
                return await self.app(scope, receive, send)
            finally:
                self._arriving -= length
        await answer(scope, receive, send)

    def _stored(self) -> int:
        total = 0
        for folder, _, names in os.walk(self._folder):
            for name in names:
                with suppress(OSError):
                    total += Path(folder, name).stat().st_size
        return total
