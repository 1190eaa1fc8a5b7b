"""Starting the Streamlit app."""

from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from weedlens.errors import WeedlensError
from weedlens_app import wording
from weedlens_app.colours import ACCENT
from weedlens_app.settings import Settings
from weedlens_app.streamlit_ui.app import show
from weedlens_app.streamlit_ui.visits.routes import visit_routes
from weedlens_app.web.additions import additions
from weedlens_app.web.address import LOOPBACK, announce, choose_port, until_stopped

USUAL_PORT = 8501


def launch(
    settings: Settings, host: str = LOOPBACK, port: int | None = None, open_browser: bool = False
) -> None:
    """Serve until stopped. Streamlit's other options can be set with its `STREAMLIT_…` variables."""
    port = choose_port(host, port, USUAL_PORT)

    def script() -> None:
        show(settings)

    added = additions(settings, Middleware(OwnSocketsOnly), visit_routes(settings))
    app = st.App(script, on_script_error=_show_error, **added)
    config = {
        "server.address": host,
        "server.port": port,
        "server.headless": True,
        "server.fileWatcherType": "none",
        "server.maxUploadSize": settings.limits.upload_mb,
        "browser.gatherUsageStats": False,
        "logger.hideWelcomeMessage": True,  # Writing it would look up this machine's public address.
        "client.showErrorDetails": "none",
        "client.showErrorLinks": False,
        "client.toolbarMode": "viewer",
        "runner.postScriptGC": False,  # With torch loaded, a full collection slows every click.
        "theme.light.primaryColor": ACCENT,
        "theme.dark.primaryColor": "#3d9966",
        "theme.baseFontSize": 15,
    }
    with until_stopped():
        announce(host, port, open_browser)
        app.run(config=config)


def _show_error(error: Exception) -> bool:
    """A sentence in place of the traceback, which Streamlit has logged."""
    if isinstance(error, WeedlensError):
        st.error("That did not work.")
        st.text(str(error))
    else:
        st.error(wording.FAULT)
    return True


class OwnSocketsOnly:
    """Refuses another site's socket before Streamlit, to judge it, asks the internet for its own address."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket" and st.get_option("server.enableCORS"):
            headers = Headers(scope=scope)
            origin = headers.get("origin")
            listed = origin in st.get_option("server.corsAllowedOrigins")
            if origin and not listed and urlsplit(origin).netloc != headers.get("host"):
                return await WebSocketClose(1008)(scope, receive, send)
        await self.app(scope, receive, send)
