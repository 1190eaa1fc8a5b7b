"""Running an app on loopback, and a browser to use it with."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

WEEDLENS = (sys.executable, "-c", "from weedlens_app.cli.main import main; main()")
FRONT_ENDS = {"Gradio": "demo", "Streamlit": "review"}
LONGEST_START_S = 300


@dataclass(frozen=True)
class Server:
    url: str
    pid: int
    log: Path

    @property
    def tracebacks(self) -> int:
        """Without those that Python prints when it collects an event loop that Gradio left open."""
        log = self.log.read_text()
        return log.count("Traceback") - log.count("Exception ignored in: <function BaseEventLoop.__del__")


def weedlens_app(front_end: str, *options: str | Path) -> list[str | Path]:
    return [*WEEDLENS, FRONT_ENDS[front_end], "--no-browser", *options]


@contextmanager
def serving(command: Sequence[str | Path], variables: Mapping[str, str] | None = None) -> Iterator[Server]:
    """`command` gets a `--port`, and must print its address when it is ready. It sees no saved visits."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as home, (log := Path(home) / "log").open("w") as output:
        environment = {**os.environ, "WEEDLENS_HOME": home, "WEEDLENS_PASSWORD": "", **(variables or {})}
        arguments = [*command, "--port", str(port)]
        process = subprocess.Popen(arguments, stdout=output, stderr=output, env=environment)
        try:
            url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + LONGEST_START_S
            while url not in log.read_text():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"The server did not start:\n{log.read_text()}")
                time.sleep(0.1)
            yield Server(url, process.pid, log)
        finally:
            process.terminate()
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        with playwright.chromium.launch(executable_path=path, args=[*quiet, "--disable-gpu"]) as browser:
            yield browser
