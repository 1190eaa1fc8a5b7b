"""The figures in docs/visits.md, and those of visits and `detect` in docs/performance.md.

python -m benchmarks.visits coverage
python -m benchmarks.visits cover DATA/rice
python -m benchmarks.visits review [--photos 100 --photos 1000]
python -m benchmarks.visits detect DATA/rice [--photos 100 --photos 1000]
"""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Annotated

import numpy as np
import typer
from PIL import Image
from scipy.stats import t as student

from benchmarks.servers import WEEDLENS, chromium, serving, weedlens_app
from benchmarks.timing import run_timed
from weedlens.models.model_file import read_model
from weedlens.models.shipped import DEFAULT_MODEL, SHIPPED, model_path
from weedlens.photos.pixels import resize
from weedlens.photos.reader import read_photo
from weedlens.photos.scene import draw_scene
from weedlens.survey.cover import cover_pct, green_mask, working_copy
from weedlens.survey.density import estimate_density
from weedlens.survey.intake import measure
from weedlens.survey.pictures import jpeg
from weedlens.survey.records import Result
from weedlens.survey.scanning import choice_of
from weedlens.survey.shelf import Shelf
from weedlens_app.cli.console import print_table

app = typer.Typer(add_completion=False)
Sizes = Annotated[list[int] | None, typer.Option(show_default="100 and 1000")]

# Presses a key, and resolves with the milliseconds until an element's text has changed and is not "Saving…".
TIMED_KEY = """([key, selector]) => new Promise((resolve) => {
  const start = performance.now(), before = root.querySelector(selector).textContent;
  let changed = false;
  const observer = new MutationObserver(() => {
    const text = root.querySelector(selector).textContent;
    changed ||= text !== before;
    if (changed && text !== "Saving…") resolve(performance.now() - start), observer.disconnect();
  });
  observer.observe(root, { subtree: true, childList: true });
  root.dispatchEvent(new KeyboardEvent("keydown", { key }));
})"""


@app.command()
def coverage(fields: int = 4000, stops: int = 20) -> None:
    """How often the 95% interval holds the true mean of negative binomial fields, beside a t interval."""
    rng, rows = np.random.default_rng(1), []
    for clumping in (0.1, 0.2, 0.5, 1, 5):
        row = {"k": f"{clumping:g}"}
        for mean in (0.5, 3, 25):
            counts = rng.negative_binomial(clumping, clumping / (clumping + mean), (fields, stops))
            found = [estimate_density(field, [1] * stops) for field in counts.tolist()]
            ours = np.mean([d is not None and (d.low or 0) <= mean <= (d.high or 0) for d in found])
            reach = student.ppf(0.975, stops - 1) * counts.std(1, ddof=1) / stops**0.5
            row[f"{mean:g} a stop"] = f"{ours:.1%} (t: {np.mean(abs(counts.mean(1) - mean) <= reach):.0%})"
        rows.append(row)
    print_table(rows)


@app.command()
def cover(rice: Path) -> None:
    """Green cover against the masks, where 0 is unlabelled, 1 rice, 2 background and 3 weed."""
    pairs: dict[str, list[tuple[float, float]]] = {"labelled pixels only": [], "unlabelled as background": []}
    found = []
    for path in sorted(rice.glob("images/*/*.jpg")):
        labels = np.asarray(Image.open(rice / "masks" / f"{path.stem}.png"))
        mask, plant = green_mask(working_copy(read_photo(path).rgb)), (labels == 1) | (labels == 3)
        pairs["labelled pixels only"].append((cover_pct(mask[labels > 0]), cover_pct(plant[labels > 0])))
        pairs["unlabelled as background"].append((cover_pct(mask), cover_pct(plant)))
        found.append([(mask & plant).sum(), plant.sum(), (labels == 0).sum(), labels.size])
    for name, values in pairs.items():
        ours, true = np.array(values).T
        print(
            f"{name}, {len(true)} photos: true {true.mean():.1f}%, bias {(ours - true).mean():+.1f}, "
            f"mean absolute error {abs(ours - true).mean():.1f}, r {np.corrcoef(ours, true)[0, 1]:.2f}"
        )
    hits, plants, unlabelled, pixels = np.sum(found, 0)
    print(
        f"{hits / plants:.1%} of plant pixels are green; {unlabelled / pixels:.1%} of pixels are unlabelled."
    )


@app.command()
def review(photos: Sizes = None, turns: int = 30) -> None:
    """In Chromium: from a key to "Saved", and from a key to the next photo."""
    rows = []
    with tempfile.TemporaryDirectory() as home:
        keys = {size: _visit_of(size, Shelf(Path(home) / "visits")) for size in photos or (100, 1000)}
        with serving(weedlens_app("Streamlit"), {"WEEDLENS_HOME": home}) as server, chromium() as browser:
            for size, key in keys.items():
                page = browser.new_page()
                page.goto(f"{server.url}/review?visit={key}")
                page.get_by_text("Start checking").click(timeout=120_000)
                page.locator(".finish .primary").wait_for()
                page.locator(".viewer.editing").evaluate("(element) => { window.root = element }")
                saves, moves = [], []
                for _ in range(min(turns, size - 1)):
                    page.wait_for_timeout(300)
                    page.keyboard.press("j")
                    saves.append(page.evaluate(TIMED_KEY, ["x", ".saved"]))
                    moves.append(page.evaluate(TIMED_KEY, ["n", ".place"]))
                rows.append(
                    {
                        "Photos": str(size),
                        "Save, ms": f"{median(saves):.0f}",
                        "Next, ms": f"{median(moves):.0f}",
                    }
                )
                page.close()
    print_table(rows)


@app.command()
def detect(rice: Path, photos: Sizes = None) -> None:
    """`weedlens detect` on 12 MP JPEGs, enlarged from the rice photos. The time includes start-up."""
    rows, sources = [], sorted(rice.glob("images/val/*.jpg"))[:10]
    with tempfile.TemporaryDirectory() as scratch:
        for number, source in enumerate(sources):
            Path(scratch, str(number)).write_bytes(jpeg(resize(read_photo(source).rgb, (4000, 3000)), 92))
        for size in [1, *(photos or (100, 1000))]:  # The first run converts the network, if need be.
            (folder := Path(scratch, f"{size} photos")).mkdir(exist_ok=True)
            for number in range(len(list(folder.iterdir())), size):
                os.link(Path(scratch, str(number % len(sources))), folder / f"{number}.jpg")
            for pictures in ("--pictures", "--no-pictures"):
                options = ["--crop", "rice", "--out", f"{scratch}/out", pictures]
                seconds, peak_mb = run_timed([*WEEDLENS, "detect", folder, *options])
                rows.append(
                    {
                        "Photos": str(size),
                        "Option": pictures,
                        "Seconds": f"{seconds:.1f}",
                        "Peak MB": f"{peak_mb:.0f}",
                    }
                )
    print_table(rows[2:])


def _visit_of(size: int, shelf: Shelf) -> str:
    model, scene = read_model(model_path(DEFAULT_MODEL)), draw_scene("soy")
    choice = choice_of(model, model.description.crop("soy"), SHIPPED[DEFAULT_MODEL])
    visit, photo = shelf.create(model=choice), measure("scene.jpg", jpeg(scene.rgb))
    result = Result(
        xyxy=scene.xyxy_px.tolist(), confidence=(0.9,) * len(scene.labels), labels=tuple(scene.labels)
    )
    for number in range(size):
        visit.add(replace(photo, record=photo.record.model_copy(update={"name": f"{number}.jpg"})))
        visit.save_result(number + 1, choice.key, result)
    return visit.path.stem


if __name__ == "__main__":
    app()
