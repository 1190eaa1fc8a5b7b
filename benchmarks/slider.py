"""From a move of the brightness slider to new boxes on screen: a 12 MP photo, three models, in Chromium.

python -m benchmarks.slider

Each app runs alone, with the same weights and input size, and is timed inside the page.
"""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Browser, Locator, Page

from benchmarks.drawn_photos import CROP, phone_photo
from benchmarks.peers import ultralytics_checkpoint
from benchmarks.servers import FRONT_ENDS, chromium, serving, weedlens_app
from benchmarks.timing import print_machine, print_times
from weedlens.models.shipped import SHIPPED

PATIENCE_MS = 300_000
IDLE_PCT = 30  # Gradio polls its queue even when idle.

# Moves the slider, waits until `shown` holds, then until the next frame has been painted.
TIMER = """async (slider, value) => {
  const frame = () => new Promise(requestAnimationFrame);
  const root = slider.getRootNode();
  %s
  const start = performance.now();
  slider.value = value;
  slider.dispatchEvent(new Event("input", { bubbles: true }));
  do await frame(); while (!shown());
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}"""
OURS_SHOWN = """const shown = () => {
  if (!root.querySelector(".notice.error").hidden) throw new Error("The lab reported an error.");
  const lab = root.querySelector(".lab");
  return lab.ariaBusy === "false" && lab.querySelector(".grid").textContent.includes("kept");
};"""
PEER_SHOWN = """const pictures = () => [...root.querySelectorAll("#results img")];
const old = pictures().map((picture) => picture.src);
const fresh = (picture) => picture.complete && !old.includes(picture.src);
const shown = () => pictures().filter(fresh).length === 3;"""


@contextmanager
def opened(browser: Browser, url: str) -> Iterator[Page]:
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.goto(url)
        yield page


def median_ms(slider: Locator, shown: str, moves: int) -> float:
    """Every value is new, so that no cache can answer. The first move is not counted."""
    times = []
    for value in np.linspace(0.4, 0.95, moves + 1).round(2):
        times.append(slider.evaluate(TIMER % shown, float(value)))
        slider.page.wait_for_timeout(300)
    return float(statistics.median(times[1:]))


def time_ours(browser: Browser, front_end: str, photo: Path, moves: int) -> float:
    with serving(weedlens_app(front_end)) as server, opened(browser, server.url) as page:
        for name in (CROP, *list(SHIPPED.values())[1:]):
            page.locator(f".toolbar button[value='{name}']").click()
        page.locator("input[name=photo]").set_input_files(photo)
        page.locator(".more summary").click()
        page.get_by_label("Framing").select_option("close-up")  # One pass, as the peer makes.
        page.locator(".lab[aria-busy=false] .facts").wait_for()
        while psutil.Process(server.pid).cpu_percent(interval=2) > IDLE_PCT:
            pass  # After its models, the lab gets heatmaps ready in the background.
        return median_ms(page.get_by_label("Brightness", exact=True), OURS_SHOWN, moves)


def time_peer(browser: Browser, arguments: list[str | Path], photo: Path, moves: int) -> float:
    command = [sys.executable, "-m", "benchmarks.plain_gradio", *arguments]
    with serving(command) as server, opened(browser, server.url) as page:
        page.locator("#photo input[type=file]").set_input_files(photo)
        page.locator("#results img").nth(2).wait_for()
        return median_ms(page.locator("input[type=range]"), PEER_SHOWN, moves)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moves", type=int, default=15, choices=range(1, 51), metavar="1..50")
    moves = parser.parse_args().moves
    print_machine()
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        (photo := Path(scratch) / "photo.jpg").write_bytes(phone_photo(seed=1))
        files: list[str | Path] = [ultralytics_checkpoint(name, CROP, Path(scratch)) for name in SHIPPED]
        peers = {
            "plain Gradio and ultralytics": time_peer(browser, files, photo, moves),
            "the same, photo reduced once": time_peer(browser, [*files, "--careful"], photo, moves),
        }
        for front_end in FRONT_ENDS:
            ours = time_ours(browser, front_end, photo, moves)
            print_times(f"Slider to boxes, in {front_end}", {"weedlens": ours, **peers})


if __name__ == "__main__":
    main()
