"""Remakes docs/lab.jpg, from a drawn scene and the shipped models.

python -m benchmarks.screenshot
"""

import tempfile
from pathlib import Path

from benchmarks.servers import chromium, serving, weedlens_app

PICTURE = Path(__file__).parents[1] / "docs" / "lab.jpg"


def main() -> None:
    # With an empty cache, no downloaded photo can appear among the examples.
    with (
        tempfile.TemporaryDirectory() as cache,
        serving(weedlens_app("Gradio"), {"WEEDLENS_CACHE": cache}) as server,
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1360, "height": 850}, device_scale_factor=1.25)
        page.set_default_timeout(300_000)
        page.goto(server.url)
        page.locator(".welcome").get_by_role("button", name="drawn soy scene").click()
        page.locator(".models button[value=YEF]").click()
        page.locator(".preparing").wait_for(state="hidden")
        page.locator(".lab[aria-busy=false] .panel").nth(1).wait_for()
        page.mouse.move(0, 0)
        page.screenshot(path=PICTURE, quality=88)


if __name__ == "__main__":
    main()
