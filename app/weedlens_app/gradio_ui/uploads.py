"""The folder of batch uploads and results: private to this server, bounded, and swept."""

import json
import os
import shutil
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from gradio_client.utils import is_http_url_like
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from weedlens_app.settings import MEGABYTE, Limits

LONGEST_CALL_MB = 4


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


class UploadGuard:
    """Keeps what comes in through Gradio's own routes within the limits, before any of it is stored."""

    def __init__(self, app: ASGIApp, folder: Path, limits: Limits) -> None:
        self.app, self._folder, self._limits = app, folder, limits
        self._arriving = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or "/gradio_api/" not in scope["path"]:
            return await self.app(scope, receive, send)
        request, answer = Request(scope, receive), self._call
        if "transfer-encoding" in request.headers:
            return await PlainTextResponse("A request must state its length.", 411)(scope, receive, send)
        if scope["path"].rstrip("/").endswith("/gradio_api/upload"):
            answer = self._upload
        if refusal := await answer(request, int(request.headers.get("content-length", 0)), send):
            await refusal(scope, receive, send)

    async def _upload(self, request: Request, length: int, send: Send) -> Response | None:
        limits = self._limits
        if length > limits.batch_photos * limits.upload_mb * MEGABYTE:
            return PlainTextResponse(f"That is too much at once. {limits.of_a_batch}", 413)
        if self._stored() + self._arriving + length > limits.disk_mb * MEGABYTE:
            text = f"The server has no room for these now. Send fewer, or wait {limits.keep_minutes} minutes."
            return PlainTextResponse(text, 507)
        self._arriving += length
        try:
            await self.app(request.scope, request.receive, send)
        finally:
            self._arriving -= length
        return None

    async def _call(self, request: Request, length: int, send: Send) -> Response | None:
        """Gradio would download a file that is given by its address, whatever its size."""
        if length > LONGEST_CALL_MB * MEGABYTE:
            return PlainTextResponse("That request is too long.", 413)
        body, paths = await request.body(), list[object]()
        with suppress(ValueError, RecursionError):
            json.loads(body, object_pairs_hook=lambda pairs: paths.extend(v for k, v in pairs if k == "path"))
        if any(map(is_http_url_like, paths)):
            return PlainTextResponse("This server fetches no files; upload the photo itself.", 422)
        unread = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await request.receive()

        await self.app(request.scope, replay, send)
        return None

    def _stored(self) -> int:
        total = 0
        for folder, _, names in os.walk(self._folder):
            for name in names:
                with suppress(OSError):
                    total += Path(folder, name).stat().st_size
        return total
