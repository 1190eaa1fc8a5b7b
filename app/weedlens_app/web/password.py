"""The optional password, in front of every page, file and socket."""

import asyncio
import hmac
import secrets
from urllib.parse import parse_qs

from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from weedlens_app.colours import ACCENT
from weedlens_app.wording import NAME

# Health checks, and the call with which Gradio starts its own queue. None tells anything.
OPEN_PATHS = {"/weedlens/health", "/_stcore/health", "/gradio_api/startup-events"}
LONGEST_FORM_BYTES = 4096
PAUSE_AFTER_MISS_S = 0.5

PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>{name}</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<style>
body {{ display: grid; place-items: center; min-height: 90vh; font: 16px system-ui, sans-serif }}
form, label {{ display: grid; gap: 10px }}
input, button {{ padding: 10px; border: 1px solid #8888; border-radius: 8px; font: inherit }}
button {{ border: 0; background: {accent}; color: white }}
</style>
<form method="post" action="login"><h1>{name}</h1>
<label>{prompt} <input type="password" name="password" autofocus required></label>
<button>Enter</button></form></html>"""


class PasswordGate:
    """POST /login sets a cookie. That is also how `gradio_client` signs in, with any user name."""

    def __init__(self, app: ASGIApp, password: str) -> None:
        self.app, self._password = app, password.encode()
        # Cookies are shared between a host's ports, so each server names its own.
        self._cookie, self._ticket = f"weedlens-{secrets.token_hex(4)}", secrets.token_urlsafe(32)
        self._one_guess = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer: ASGIApp
        if scope["type"] == "lifespan" or not self._password or scope["path"] in OPEN_PATHS:
            answer = self.app
        elif scope["path"] == "/login" and scope.get("method") == "POST":
            answer = await self._sign_in(Request(scope, receive))
        elif hmac.compare_digest(
            HTTPConnection(scope).cookies.get(self._cookie, "").encode(), self._ticket.encode()
        ):
            answer = self.app
        else:
            answer = WebSocketClose(1008) if scope["type"] == "websocket" else _form("Password")
        await answer(scope, receive, send)

    async def _sign_in(self, request: Request) -> Response:
        form = b""
        async for chunk in request.stream():
            if len(form := form + chunk) > LONGEST_FORM_BYTES:
                return _form("That is too long. Password")
        given = parse_qs(form.decode(errors="replace")).get("password", [""])[0]
        async with self._one_guess:
            if not hmac.compare_digest(given.encode(), self._password):
                await asyncio.sleep(PAUSE_AFTER_MISS_S)
                return _form("That was not it. Password")
        response = HTMLResponse('<meta http-equiv="refresh" content="0; url=./">')
        response.set_cookie(self._cookie, self._ticket, httponly=True)
        if request.headers.get("x-forwarded-proto", request.url.scheme) == "https":
            # A Space shows the app in a frame on another site, where a browser keeps only such a cookie.
            cookie = f"{self._cookie}={self._ticket}; HttpOnly; Path=/; Secure; SameSite=None; Partitioned"
            response.headers["set-cookie"] = cookie
        return response


def _form(prompt: str) -> Response:
    return HTMLResponse(PAGE.format(name=NAME, accent=ACCENT, prompt=prompt), 401)
