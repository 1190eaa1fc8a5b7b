"""From starting a command to its first result, and its peak memory.

python -m benchmarks.start [--wide]

"First" is with an empty cache, so that the models are converted; "later" is the start after that.
"""

import os
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.drawn_photos import CROP, phone_photo
from benchmarks.peers import ultralytics_checkpoint
from benchmarks.servers import FRONT_ENDS, WEEDLENS, chromium, serving, weedlens_app
from benchmarks.slider import opened
from benchmarks.timing import print_machine, run_timed
from weedlens.models.shipped import SHIPPED

SETTLED = ".lab[aria-busy=false]"


def time_command(title: str, command: Sequence[str | Path], variables: Mapping[str, str]) -> None:
    for start in ("first", "later"):
        seconds, peak_mb = run_timed(command, {**os.environ, **variables})
        print(f"{title}, {start} start: {seconds:.1f} s, {peak_mb:.0f} MB", flush=True)


def time_app(browser: Browser, front_end: str, photo: Path, variables: Mapping[str, str]) -> None:
    """To the first boxes on screen. The memory is with all three models and their heatmaps."""
    for start in ("first", "later"):
        began = time.perf_counter()
        with serving(weedlens_app(front_end), variables) as server, opened(browser, server.url) as page:
            page.locator(f".toolbar button[value='{CROP}']").click()
            page.locator("input[name=photo]").set_input_files(photo)
            page.locator(f"{SETTLED} .panel .entry").first.wait_for()
            seconds = time.perf_counter() - began
            for title in list(SHIPPED.values())[1:]:
                page.locator(f".toolbar button[value='{title}']").click()
            page.get_by_label("Heatmap", exact=True).check()
            page.locator(f"{SETTLED} .panel").nth(2).wait_for()
            status = Path(f"/proc/{server.pid}/status").read_text()
        peak_mb = int(status.partition("VmHWM:")[2].split()[0]) / 1000
        print(f"{front_end}, {start} start: {seconds:.1f} s, {peak_mb:.0f} MB", flush=True)


def main() -> None:
    wide = sys.argv[1:] == ["--wide"]
    print_machine()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (photo := folder / "photo.jpg").write_bytes(phone_photo(seed=1, wide=wide))
        ours: list[str | Path] = [
            *WEEDLENS,
            "detect",
            photo,
            "--crop",
            CROP,
            "--model",
            "yolov8n",
            "--out",
            folder / "out",
        ]
        time_command("weedlens detect", ours, {"WEEDLENS_CACHE": f"{scratch}/detect"})
        theirs: list[str | Path] = [
            *(Path(sys.executable).with_name("yolo"), "predict", f"source={photo}", f"project={scratch}"),
            f"model={ultralytics_checkpoint('yolov8n', CROP, folder)}",
        ]
        time_command("yolo predict", theirs, {})
        with chromium() as browser:
            for front_end in FRONT_ENDS:
                time_app(browser, front_end, photo, {"WEEDLENS_CACHE": f"{scratch}/{front_end}"})


if __name__ == "__main__":
    main()
