"""One scenario, in Chromium, in both front ends. Boxes are held against the Python API's."""

import base64
import io
import re
from functools import cache

import numpy as np
import pytest
from PIL import Image

import weedlens
from benchmarks.servers import FRONT_ENDS
from weedlens.boxes import area, centres
from weedlens.models.shipped import model_path
from weedlens.photos.photo import Photo
from weedlens.photos.pixels import resize

MODELS = ("ge-yolo", "yef", "yolov8n")


@cache
def expected(path, crop, model, brightness=1):
    detector = weedlens.load(model, crop)
    plants = detector.detect(path)
    if brightness == 1:
        return plants
    canvas = resize(weedlens.read_photo(path).rgb, plants.framing.canvas_wh)
    lit = np.clip(np.rint(canvas * np.float32(brightness)), 0, 255).astype(np.uint8)
    return detector.detect(Photo(lit, plants.size_wh), plants.framing)


def assert_shows(boxes, plants):
    shown = [box["xyxy"] for box in boxes if not box["label"].startswith("lost")]
    np.testing.assert_allclose(np.reshape(shown, (-1, 4)), plants.xyxy, atol=0.11)


def heat_of(lab):
    url = lab.page.locator(".overlay").first.get_attribute("src")
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))).convert("L"))


@pytest.fixture(scope="module", params=FRONT_ENDS)
def front_end(request):
    return request.param


@pytest.fixture(scope="module")
def visitor(visit, front_end):
    with visit(front_end) as lab:
        lab.press("soy", "YEF", "YOLOv8n")
        yield lab


@pytest.fixture
def photo(photos):
    return photos["soy"][0]


@pytest.fixture
def lab(visitor, photo):
    """Three models on a soy photo. Opening a photo takes the stress off."""
    visitor.send("photo", photo)
    visitor.slide("Sensitivity", 50)
    return visitor


def test_three_models_show_their_plants_at_one_zoom(lab, photo):
    for boxes, model in zip(lab.boxes(), MODELS, strict=True):
        assert len(boxes) > 3
        assert_shows(boxes, expected(photo, "soy", model))
    weeds = expected(photo, "soy", "ge-yolo").weeds
    assert lab.text(".headline").startswith(f"{weeds or 'No'} weed")
    assert weedlens.load("ge-yolo", "soy").device in lab.text(".device")
    assert len(re.findall(r"\d+ ms\s+\d\.\d M", lab.text(".facts"))) == 3

    before = lab.on_stage("stage.scale", panel=2)
    lab.page.get_by_role("button", name="Zoom in").first.click()
    assert lab.on_stage("stage.scale", panel=2) == pytest.approx(1.8 * before)

    lab.press("Disagreement")
    most, total = max(map(len, sets := [expected(photo, "soy", m) for m in MODELS])), sum(map(len, sets))
    assert most <= sum(lab.tally().values()) == len(lab.boxes()[0]) < total
    lab.press("Side by side")


def test_sensitivity_and_class_filters_change_the_boxes(lab):
    usual, pixels = len(lab.boxes()[0]), lab.pixels()
    lab.slide("Sensitivity", 0)
    fewest = len(lab.boxes()[0])
    assert (lab.pixels()[:250, :250] != pixels[:250, :250]).any()  # The stage's size rounds as it moves.
    lab.slide("Sensitivity", 100)
    assert fewest < usual <= len(lab.boxes()[0])
    lab.slide("Sensitivity", 50)
    for hidden in (True, False):
        lab.page.get_by_role("switch", name="soy").click()
        lab.settle()
        assert any(box["label"].startswith("soy") for box in lab.boxes()[0]) != hidden


def test_the_last_value_of_a_fast_drag_wins_and_a_typed_one_counts(lab, photo):
    untouched, headline, asked = lab.boxes(), lab.text(".headline"), []
    lab.page.on("request", listener := lambda request: asked.append(request.url))
    lab.control("Brightness").evaluate(
        """async (slider) => {
          for (let step = 10; step <= 200; step++) {
            slider.value = step / 100;
            slider.dispatchEvent(new Event("input"));
            if (step % 20 === 0) await new Promise((resolve) => setTimeout(resolve));
          }
        }"""
    )
    lab.settle()
    lab.page.remove_listener("request", listener)
    assert 1 < len(asked) <= 12
    for boxes, model in zip(lab.boxes(), MODELS, strict=True):
        assert_shows(boxes, expected(photo, "soy", model, 2))
    bright = lab.pixels().mean()

    lab.control("Brightness, as a number").fill("")
    lab.control("Brightness, as a number").press_sequentially("0.25")
    lab.settle()
    assert_shows(lab.boxes()[0], expected(photo, "soy", "ge-yolo", 0.25))
    assert lab.pixels().mean() < bright / 2
    assert lab.text(".headline") == headline

    lab.control("Brightness").click(position={"x": 0, "y": 10})
    assert lab.control("Brightness, as a number").input_value() == "0.1"
    lab.press("Reset")
    assert lab.boxes() == untouched


def test_occlusion_grows_marks_the_lost_and_returns_to_zero(lab):
    untouched, black = lab.boxes(), []
    for amount in (0, 30, 100):
        lab.slide("Occlusion", amount)
        black.append((lab.pixels() == 0).all(2).sum())
    assert black[0] < black[1] < black[2]
    assert lab.tally()["lost"] > 0
    lab.press("Leaves")
    assert (lab.pixels() == 0).all(2).sum() < black[1]
    lab.press("Blocks")
    lab.slide("Occlusion", 0)
    assert lab.boxes() == untouched


def test_a_click_hides_one_plant_and_another_uncovers_it(lab, photo):
    plants, untouched = expected(photo, "soy", "ge-yolo"), lab.boxes()
    lab.press("Pick plants")
    lab.click_at(centre := centres(plants.xyxy)[0])
    lab.slide("Occlusion", 100)
    x, y = map(int, lab.on_stage("stage.toScreen(given)", centre.tolist()))
    black = (lab.pixels() == 0).all(2)
    assert black[y - 2 : y + 3, x - 2 : x + 3].any()
    assert black.sum() < 1.2 * area(plants.xyxy)[0] * lab.on_stage("stage.scale") ** 2
    lab.click_at(centre)
    assert lab.boxes() == untouched


def test_a_heatmap_follows_the_clicked_plant_the_method_and_the_stress(lab, photo):
    plants = expected(photo, "soy", "ge-yolo")
    lab.click_at(centres(plants.xyxy)[0])
    first = heat_of(lab)
    [chosen] = [box["xyxy"] for box in lab.boxes()[0] if box["selected"]]
    peak = np.unravel_index(first.argmax(), first.shape)[::-1] * np.divide(plants.size_wh, first.shape[::-1])
    assert np.all(np.abs(peak - centres(np.array([chosen]))[0]) < np.subtract(chosen[2:], chosen[:2]))

    lab.slide("Opacity", 20)
    assert lab.on_stage("stage.overlay.style.opacity") == "0.2"
    lab.choose("For", "=soy")
    maps = [first, heat_of(lab)]
    lab.page.get_by_text("Method and layer").click()
    lab.choose("Method", "gradcam")
    maps.append(heat_of(lab))
    lab.slide("Brightness", 1.5)
    maps.append(heat_of(lab))
    assert len({heat.tobytes() for heat in maps}) == 4

    lab.choose("Also show", "depth")
    lab.page.locator(".strip").first.get_by_role("button", name="EMA").click()
    lab.settle()
    assert "YOLOv8n has no EMA layer" in lab.page.locator(".panel").nth(2).inner_text()
    lab.choose("Also show", "attention")
    ours, theirs, stock = lab.page.locator(".strip").all_inner_texts()
    assert ("EMA" in ours.split("\n", 1)[1], "GCAA" in theirs, "no attention block" in stock) == (True,) * 3
    lab.choose("Also show", "none")

    lab.choose("For", "all")
    for name in ("soy", "amaranth", "grass") * 2:
        lab.page.get_by_role("switch", name=name).click()
        if lab.page.locator(".chip[aria-checked=true]").count() == 0:
            lab.settle()
            assert "nothing to explain" in lab.page.locator(".message").first.inner_text()
            assert lab.page.locator(".overlay").first.is_hidden()
    lab.control("Heatmap").uncheck()


def test_one_click_plots_both_curves_for_each_model(lab):
    lab.press("Plot curves")
    lab.page.locator(".chart").nth(1).locator(".trace").nth(2).wait_for(state="attached")
    brightness, occlusion = lab.page.locator(".chart").evaluate_all(
        "charts => charts.map(chart => chart.data)"
    )
    assert [line["name"] for line in brightness] == ["GE-YOLO", "YEF", "YOLOv8n"]
    assert all(line["y"][0] == 1 > line["y"][-1] for line in occlusion)


def test_a_label_file_colours_hits_misses_and_false_alarms(lab, photo, photos):
    lab.send("labels", photos["soy"][1])
    tally = lab.tally()
    assert tally["hit"] + tally["missed"] == len(photos["soy"][1].read_text().splitlines())
    assert tally["hit"] + tally["false alarm"] == len(expected(photo, "soy", "ge-yolo"))
    assert tally["hit"] > 0


def test_a_file_that_is_no_photo_gets_a_message_as_text(lab):
    untouched = lab.boxes()
    lab.send("photo", {"name": "<b>notes.jpg", "mimeType": "image/jpeg", "buffer": b"milk, eggs"})
    assert lab.text(".notice.error").startswith("<b>notes.jpg is not")
    assert lab.boxes() == untouched


def test_a_photo_that_the_server_has_forgotten_is_sent_again(lab, photo):
    lab.page.route("**/lab/look*", lambda route: route.fulfill(status=410, json={"error": "Gone."}), times=1)
    with lab.page.expect_request("**/lab/photo*"):
        lab.slide("Brightness", 2)
    assert_shows(lab.boxes()[0], expected(photo, "soy", "ge-yolo", 2))


def test_a_second_visitor_on_a_phone_has_a_photo_and_settings_of_their_own(lab, visit, front_end, photos):
    soy, rice = photos["soy"][0], photos["rice"][0]
    with visit(front_end, width=390, has_touch=True, color_scheme="dark") as other:
        other.page.locator(".welcome").get_by_role("button", name="drawn sesame scene").tap()
        other.settle()
        assert other.text(".bar .name").startswith("A drawn scene")
        other.press("rice")
        other.send("photo", rice)
        own = {"name": "mine.safetensors", "mimeType": "", "buffer": model_path("yolov8n").read_bytes()}
        other.send("model", own)
        other.control("Brightness").fill("0.25")
        lab.slide("Brightness", 2)
        other.settle()
        for boxes, model in zip(other.boxes(), ("ge-yolo", "yolov8n"), strict=True):
            assert_shows(boxes, expected(rice, "rice", model, 0.25))
        assert_shows(lab.boxes()[0], expected(soy, "soy", "ge-yolo", 2))
        assert other.page.locator(".lab").evaluate("lab => lab.scrollWidth <= innerWidth")
        other.pinch(from_px=40, to_px=120)
        assert other.on_stage("stage.camera.zoom", panel=1) == pytest.approx(3, rel=0.3)

        Image.effect_mandelbrot((640, 480), (-2, -1, 1, 1), 50).save(fractal := io.BytesIO(), "PNG")
        other.send("photo", {"name": "no field.png", "mimeType": "", "buffer": fractal.getvalue()})
        assert "do not trust its counts" in other.text(".unfamiliar")


def test_the_scores_page_lists_the_models_and_the_lab_is_as_it_was_left(lab):
    untouched = lab.boxes()
    lab.page.get_by_text("Model scores").locator("visible=true").last.click()
    lab.page.locator(".scores .card").first.wait_for()
    assert lab.page.locator(".scores .cards h3").all_inner_texts() == ["GE-YOLO", "YEF", "YOLOv8n"]
    assert lab.page.get_by_role("link", name="Get its source").get_attribute("href") == "weedlens/source"
    lab.page.get_by_text("Model lab").locator("visible=true").last.click()
    lab.page.locator(".panel").first.wait_for()
    assert lab.boxes() == untouched
