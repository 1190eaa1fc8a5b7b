"""Letting visitors' things expire, also while nobody uses the server."""

import logging
import threading
import time
from collections.abc import Callable

SWEEP_EVERY_S = 60


def keep_sweeping(sweep: Callable[[], None]) -> None:
    while True:
        time.sleep(SWEEP_EVERY_S)
        try:
            sweep()
        except OSError:  # A file can vanish under it; the next round gets the rest.
            logging.getLogger(__name__).exception("Sweeping failed.")


def sweep_in_background(sweep: Callable[[], None]) -> None:
    threading.Thread(target=keep_sweeping, args=[sweep], daemon=True).start()
