import os
import shutil
from pathlib import Path

import pytest

import weedlens  # noqa: F401  It must load before the libraries whose telemetry it turns off.

FIELD_DATA = Path(os.environ.get("WEEDLENS_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def field_data():
    """The folder with the rice, sesame and soy datasets."""
    if not (FIELD_DATA / "rice" / "data.yaml").exists():
        pytest.skip("needs the real field photos: set WEEDLENS_DATA to their folder")
    return FIELD_DATA


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium, driven by Playwright."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        launched = playwright.chromium.launch(executable_path=chromium, args=[*quiet, "--disable-gpu"])
        yield launched
        launched.close()
