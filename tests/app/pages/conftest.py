from contextlib import ExitStack

import numpy as np
import pytest
from PIL import Image

from app.pages.lab_page import PASSWORD, LabPage
from benchmarks.servers import serving, weedlens_app
from weedlens.photos.scene import draw_scene


@pytest.fixture(scope="session")
def photos(request, tmp_path_factory):
    """By crop: a real photo with many plants and its label file, or a drawn one where there is no data."""
    try:
        data = request.getfixturevalue("field_data")
    except pytest.skip.Exception:
        return {crop: drawn(crop, tmp_path_factory.mktemp(crop)) for crop in ("soy", "rice")}
    chosen = {}
    for crop in ("soy", "rice"):
        labels = max(sorted((data / crop / "labels" / "val").iterdir()), key=lambda path: path.stat().st_size)
        chosen[crop] = (next((data / crop / "images" / "val").glob(f"{labels.stem}.*")), labels)
    return chosen


def drawn(crop, folder):
    scene = draw_scene(crop, seed=1)
    Image.fromarray(scene.rgb).save(folder / "scene.jpg", quality=95)
    unit = scene.xyxy_px / np.tile(scene.rgb.shape[1::-1], 2)
    ids = [{"soy": 0, "amaranth": 1, "grass": 2, "arrowhead": 0}[label] for label in scene.labels]
    rows = np.column_stack([ids, (unit[:, :2] + unit[:, 2:]) / 2, unit[:, 2:] - unit[:, :2]])
    np.savetxt(folder / "scene.txt", rows, fmt="%g")
    return folder / "scene.jpg", folder / "scene.txt"


@pytest.fixture(scope="package")
def server_of():
    """Starts each front end once, when first asked for."""
    started = {}
    with ExitStack() as stack:

        def server(front_end):
            if front_end not in started:
                started[front_end] = stack.enter_context(
                    serving(weedlens_app(front_end), {"WEEDLENS_PASSWORD": PASSWORD})
                )
            return started[front_end]

        yield server


@pytest.fixture(scope="package")
def visit(browser, server_of):
    """Opens a front end as a new visitor, to be used in a `with`."""
    return lambda front_end, **options: LabPage(browser, server_of(front_end), **options)
