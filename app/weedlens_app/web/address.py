"""Where the server listens, opening that in the user's browser, and stopping."""

import os
import signal
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from weedlens.errors import WeedlensError

LOOPBACK = "127.0.0.1"
LOOPBACK_HOSTS = (LOOPBACK, "localhost", "::1")
PORTS_TRIED = 50
LONGEST_START_S = 120


def choose_port(host: str, port: int | None, usual: int) -> int:
    """`port` if it is free. Without one, the first free port from the usual one."""
    cause = ""
    for candidate in [port] if port else range(usual, usual + PORTS_TRIED):
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            socket.create_server((host, candidate), family=family).close()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        else:
            return candidate
    raise WeedlensError(
        f"Cannot listen on {host}:{port or usual} ({cause}); choose another --port or --host."
    )


def announce(host: str, port: int, open_browser: bool) -> None:
    """As soon as the server answers, print its address and open it where there is a screen."""
    local = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    url = f"http://[{local}]:{port}" if ":" in local else f"http://{local}:{port}"
    # Without a display, Linux would start a text browser in this terminal.
    screen = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))

    def wait() -> None:
        deadline = time.monotonic() + LONGEST_START_S
        while time.monotonic() < deadline:
            try:
                socket.create_connection((local, port), timeout=1).close()
            except OSError:
                time.sleep(0.1)
                continue
            print(f"weedlens is at {url}  (Ctrl+C stops it)", flush=True)
            if open_browser and screen:
                webbrowser.open(url)
            return

    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def until_stopped() -> Iterator[None]:
    """Ctrl+C and the system's stop both end in an ordinary exit, which deletes the visitors' files."""
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield
