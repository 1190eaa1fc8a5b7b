"""Letting visitors' things expire, also while nobody uses the server."""

import threading
import time
from collections.abc import Callable

SWEEP_EVERY_S = 60


def keep_sweeping(sweep: Callable[[], None]) -> None:
    while True:
        time.sleep(SWEEP_EVERY_S)
        sweep()


def sweep_in_background(sweep: Callable[[], None]) -> None:
    threading.Thread(target=keep_sweeping, args=[sweep], daemon=True).start()
