"""Many visitors at once on a public server that this script starts on loopback.

python -m benchmarks.load [--front-end Streamlit]

Each visitor makes the viewer's own requests: it uploads its own 12 MP photo, drags both sliders with three
models, opens a heatmap, and starts again. Every fifth photo is a wide frame, seen in tiles. A result is
crossed if its boxes differ from those that the same question got while that visitor was alone.
"""

import argparse
import json
import random
import secrets
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx
import numpy as np
import psutil

from benchmarks.drawn_photos import CROP, phone_photo
from benchmarks.servers import FRONT_ENDS, serving, weedlens_app
from benchmarks.timing import print_machine
from weedlens.models.shipped import SHIPPED
from weedlens_app.web.lab_route import TOKEN_HEADER

# More stops than the server remembers, so that it runs the models at every one.
DRAGS = (
    [{"brightness": 0.8}, {"brightness": 0.5}, {"brightness": 1.3}],
    [{"occlusion": 0.2}, {"occlusion": 0.5}],
)
DRAGS_A_PHOTO = 6
PAUSE_S = (1, 4)
WIDE_EVERY = 5


class Visitor:
    def __init__(self, url: str, number: int) -> None:
        self.number, self.wide = number, number % WIDE_EVERY == WIDE_EVERY - 1
        self.jpeg = phone_photo(number, self.wide)
        headers = {TOKEN_HEADER: secrets.token_hex(16)}
        self.client = httpx.Client(
            base_url=f"{url}/weedlens/lab/", headers=headers, timeout=300, trust_env=False
        )
        self.question: dict[str, Any] = {"crop": CROP, "models": list(SHIPPED.values())}
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.faults = Counter[str]()
        self.alone: dict[str, Any] = {}

    def post(self, action: str, body: bytes, timed_as: str) -> dict[str, Any]:
        start = time.perf_counter()
        reply: dict[str, Any] = self.client.post(action, content=body).raise_for_status().json()
        self.seconds[timed_as].append(time.perf_counter() - start)
        return reply

    def upload(self) -> None:
        photo = self.post("photo", self.jpeg, "upload")["id"]
        self.question.update(photo=photo, view="wide" if self.wide else "close-up")
        self.look({}, "first boxes")

    def look(self, edit: dict[str, float], timed_as: str = "slider") -> None:
        body = json.dumps({**self.question, "edit": edit}).encode()
        reply = self.post("look", body, f"{timed_as}, {self.question['view']}")
        self.question["occluders"] = (reply["occluders"] or {"name": self.question["occluders"]})["name"]
        if reply["panels"] != self.alone.setdefault(str(edit), reply["panels"]):
            self.faults["crossed results"] += 1

    def rehearse(self) -> None:
        self.question["occluders"] = ""
        self.upload()
        for edit in (edit for drag in DRAGS for edit in drag):
            self.look(edit)
        self.seconds.clear()

    def stay(self, until_s: float) -> None:
        chance, step = random.Random(self.number), 0
        while time.monotonic() < until_s:
            time.sleep(chance.uniform(*PAUSE_S))
            try:
                if step == 0:
                    self.upload()
                elif step <= DRAGS_A_PHOTO:
                    for edit in DRAGS[step % 2]:
                        self.look(edit)
                elif not self.wide:
                    self.post("heat", json.dumps(self.question).encode(), "heatmaps")
            except httpx.HTTPError as error:
                print(f"Visitor {self.number}: {error!r}")
                self.faults["errors"] += 1
            step = (step + 1) % (DRAGS_A_PHOTO + 2)


def report(visitors: list[Visitor], memory_mb: list[float]) -> int:
    print(f"\n{'':<24}{'requests':>9}{'median ms':>11}{'95% ms':>9}")
    for name in sorted({name for visitor in visitors for name in visitor.seconds}):
        seconds = [spent for visitor in visitors for spent in visitor.seconds.get(name, [])]
        median, slow = 1000 * np.percentile(seconds, [50, 95])
        print(f"{name:<24}{len(seconds):>9}{median:>11.0f}{slow:>9.0f}")
    faults = sum((visitor.faults for visitor in visitors), Counter[str]())
    print(f"\nErrors: {faults['errors']}. Crossed results: {faults['crossed results']}.")
    peaks = [f"{part.max():.0f}" for part in np.array_split(memory_mb, min(5, len(memory_mb)))]
    print(f"The server's peak memory in each fifth of the run: {', '.join(peaks)} MB.")
    return faults.total()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--front-end", choices=FRONT_ENDS, default="Gradio")
    parser.add_argument("--visitors", type=int, default=20, choices=range(1, 41), metavar="1..40")
    parser.add_argument("--seconds", type=int, default=300, choices=range(1, 901), metavar="1..900")
    options = parser.parse_args()
    print_machine()
    with serving(weedlens_app(options.front_end, "--public")) as server:
        visitors = [Visitor(server.url, number) for number in range(options.visitors)]
        for visitor in visitors:
            visitor.rehearse()
        memory_mb, until_s = [], time.monotonic() + options.seconds
        with ThreadPoolExecutor(len(visitors)) as pool:
            stays = [pool.submit(visitor.stay, until_s) for visitor in visitors]
            while not all(stay.done() for stay in stays):
                memory_mb.append(psutil.Process(server.pid).memory_info().rss / 1e6)
                time.sleep(0.25)
        for stay in stays:
            stay.result()
    raise SystemExit(1 if report(visitors, memory_mb) else 0)


if __name__ == "__main__":
    main()
