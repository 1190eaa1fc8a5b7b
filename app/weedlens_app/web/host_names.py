"""Keeping other sites' pages out of a server that has no password."""

import re

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

# Addresses, and names that only this machine or its own network can give.
LOCAL_HOST = re.compile(r"(\[[0-9a-f:.]+\]|[\d.]+|[\w-]+|[\w.-]+\.(localhost|local|internal))(:\d+)?", re.I)
REFUSAL = "To serve weedlens under a domain name, set WEEDLENS_PASSWORD or start it with --public."


class LocalNamesOnly:
    """Any site can point its own name at this machine (DNS rebinding), and would then count as the app."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope["type"] != "lifespan" and not LOCAL_HOST.fullmatch(Headers(scope=scope).get("host", "")):
            answer = WebSocketClose(1008) if scope["type"] == "websocket" else PlainTextResponse(REFUSAL, 403)
        await answer(scope, receive, send)
