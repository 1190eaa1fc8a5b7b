"""Loaded at the start of every watched Python process: logs each address that it reaches for.

Any but the allowed ones are refused before the system hears of them.
"""

import os
import sys

LOG = os.environ["WATCH_LOG"]
ALLOWED = os.environ["WATCH_ALLOWED"].split(",")
# Each audit event, and which of its arguments is the host or the (host, port) pair.
EVENTS = {
    "socket.connect": 1,
    "socket.sendto": 1,
    "socket.sendmsg": 1,
    "socket.getaddrinfo": 0,
    "socket.gethostbyname": 0,
    "socket.gethostbyaddr": 0,
    "socket.getnameinfo": 0,
}


def watch(event, arguments):
    if event not in EVENTS or not (address := arguments[EVENTS[event]]):
        return
    if EVENTS[event] == 1 and not isinstance(address, tuple):  # A Unix socket, which is a local file.
        return
    host = os.fsdecode(address[0] if isinstance(address, tuple) else address)
    with open(LOG, "a") as log:  # noqa: PTH123
        log.write(f"{host}\n")
    if host not in ALLOWED:
        raise OSError(f"The test refuses {event} to {host}.")


sys.addaudithook(watch)
