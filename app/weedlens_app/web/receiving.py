"""Taking in a request's body, up to a limit."""

from collections.abc import Mapping
from typing import IO

from starlette.requests import Request

from weedlens.errors import WeedlensError
from weedlens_app.settings import MEGABYTE

LONGEST_NAME = 120


class TooLarge(WeedlensError):
    """The body is past its limit."""


async def receive_body(request: Request, body: IO[bytes], most_mb: int) -> int:
    """Fill `body` and rewind it. Returns its size in bytes."""
    name = file_name(request.query_params)
    too_large = TooLarge(f"{name} is larger than the {most_mb:,} MB that this server takes.")
    if int(request.headers.get("content-length", 0)) > most_mb * MEGABYTE:
        raise too_large
    async for chunk in request.stream():
        body.write(chunk)
        if body.tell() > most_mb * MEGABYTE:
            raise too_large
    size_bytes = body.tell()
    body.seek(0)
    return size_bytes


def file_name(query: Mapping[str, str]) -> str:
    """Only ever shown, and never used as a path."""
    return query.get("name", "")[-LONGEST_NAME:] or "The file"
