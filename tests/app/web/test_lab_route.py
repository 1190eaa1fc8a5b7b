"""The lab's route as the viewer uses it, with the shipped YOLOv8n."""

import io
import json
import pickle
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from starlette.applications import Starlette
from starlette.testclient import TestClient

from weedlens.evaluation.scoring import ClassScores, Scores
from weedlens.evaluation.stress import Point, Stress
from weedlens.models.model_file import read_model, write_model
from weedlens.models.shipped import model_path
from weedlens.photos import samples
from weedlens_app import wording
from weedlens_app.lab import examples, service
from weedlens_app.lab.service import Lab
from weedlens_app.settings import Limits, Settings
from weedlens_app.web.lab_route import TOKEN_HEADER, lab_route


class Tight(Settings):
    limits = Limits(upload_mb=1, megapixels=1, waiting=0)


def png(width=64, height=64):
    Image.new("RGB", (width, height), "olive").save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def serve(settings):
    app = Starlette(routes=[lab_route(Lab(settings))])
    return lambda: TestClient(
        app, "http://testserver/weedlens/lab/", headers={TOKEN_HEADER: secrets.token_hex(16)}
    )


def question(opened, **more):
    return {"photo": opened.json()["id"], "crop": "sesame", "models": ["YOLOv8n"], **more}


@pytest.fixture(autouse=True)
def no_saved_models(tmp_path, monkeypatch):
    monkeypatch.setenv("WEEDLENS_HOME", str(tmp_path / "home"))


@pytest.mark.parametrize(
    ("data", "status", "said"),
    [
        (b"", 422, "notes.jpg"),
        (b"not a photo", 422, "notes.jpg"),
        (png()[:60], 422, "notes.jpg"),
        (png(2000, 1000), 422, "notes.jpg has 2 megapixels, and this server takes 1"),
        (bytes(1_000_001), 413, "notes.jpg is larger than the 1 MB"),
        (iter([bytes(600_000)] * 2), 413, "notes.jpg is larger than the 1 MB"),
    ],
    ids=["empty", "text", "cut short", "many pixels", "large", "large, of no stated length"],
)
def test_a_bad_upload_is_refused_by_name(data, status, said):
    refusal = serve(Tight())().post("photo?name=notes.jpg", content=data)
    assert (refusal.status_code, said in refusal.json()["error"]) == (status, True)


def test_a_visitor_cannot_reach_the_photo_of_another():
    visitor = serve(Settings())
    owner, other = visitor(), visitor()
    asked = question(owner.post("photo", content=png()))
    other.post("photo", content=png())
    assert owner.post("detail", json=asked).status_code == 200
    assert {other.post(action, json=asked).status_code for action in ("detail", "look", "heat")} == {410}
    assert owner.post("detail", json=asked, headers={TOKEN_HEADER: ""}).status_code == 400


def test_a_path_on_the_server_names_nothing(tmp_path):
    (tmp_path / "offered" / "soy").mkdir(parents=True)
    for name in ("private.png", "offered/soy/one.png"):
        (tmp_path / name).write_bytes(png())
    client = serve(Settings(examples_dir=tmp_path / "offered"))()
    assert [card["name"] for card in client.post("examples").json()["examples"]] == ["soy/one.png"]
    opened = client.post("example", params={"name": "soy/one.png"})
    assert opened.json()["crop"] == "soy"
    for name in ("../private.png", str(tmp_path / "private.png")):
        assert client.post("example", params={"name": name}).status_code == 422
    refusal = client.post("look", json=question(opened, models=[str(model_path("yolov8n"))]))
    assert "There is no model" in refusal.json()["error"]


def test_downloaded_samples_join_the_examples(tmp_path, monkeypatch):
    here = []
    (tmp_path / "real.png").write_bytes(png())
    monkeypatch.setattr(
        service, "download_samples", lambda: here.append(samples.Sample("soy", tmp_path / "real.png"))
    )
    for module in (service, examples):
        monkeypatch.setattr(module, "cached_samples", lambda: here)
    client = serve(Settings())()
    before, after = client.post("examples").json(), client.post("samples").json()
    assert [card["caption"] for card in before["examples"]] == ["rice, drawn", "sesame, drawn", "soy, drawn"]
    assert (before["downloadable"], after["downloadable"]) == (True, False)
    assert after["examples"][0]["caption"] == "soy photo"


@pytest.mark.parametrize("edit", [{"brightness": 0}, {"occlusion": 2}, {"kind": "fog"}, {"seed": -1}])
def test_a_value_out_of_range_is_refused(edit):
    client = serve(Settings())()
    refusal = client.post("look", json=question(client.post("photo", content=png()), edit=edit))
    assert (refusal.status_code, next(iter(edit)) in refusal.json()["error"]) == (422, True)


def test_a_label_file_is_scaled_to_the_photo_and_a_bad_one_is_refused():
    client = serve(Settings())()
    asked = question(client.post("photo", content=png(200, 100)), show="labels", sensitivity=0)
    query = {"name": "a.txt", "question": json.dumps(asked)}
    assert "a.txt" in client.post("labels", params=query, content=b"7 .5 .5 .1 .1").json()["error"]
    client.post("labels", params=query, content=b"\xef\xbb\xbf1 .5 .5 .2 .4\r\n").raise_for_status()
    [box] = client.post("look", json=asked).json()["panels"][0]["boxes"]
    assert (box["xyxy"], box["label"]) == ([80, 30, 120, 70], "missed: weed")


def test_an_uploaded_model_is_its_visitors_alone_and_a_pickle_is_never_opened(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "opened").touch, ()

    visitor = serve(Settings())
    owner, other = visitor(), visitor()
    refusal = owner.post("model?name=best.pt", content=pickle.dumps(Trap()))
    assert refusal.json()["error"].startswith("best.pt is not a weedlens model")
    assert not (tmp_path / "opened").exists()
    added = owner.post("model?name=yolov8n.safetensors", content=model_path("yolov8n").read_bytes()).json()
    assert added["added"] == "yolov8n (yours)"
    assert len(other.post("catalogue").json()["models"]) == len(added["catalogue"]["models"]) - 1


def test_a_public_server_takes_no_model_and_hides_the_saved_ones(tmp_path):
    (tmp_path / "mine.safetensors").symlink_to(model_path("yolov8n"))
    private, public = (serve(Settings(public=public, models_dir=tmp_path))() for public in (False, True))
    assert ("mine" in private.post("catalogue").text, "mine" in public.post("catalogue").text) == (
        True,
        False,
    )
    assert "takes no model" in public.post("model", content=b"x").json()["error"]


def test_the_scores_and_stress_curves_come_from_the_model_file(tmp_path):
    def scores(map50):
        accuracy = dict.fromkeys(("precision", "recall", "f1", "map50", "map50_95"), map50)
        accuracy.update(boxes=9, map50_interval=(0.1, 0.9))
        counts = dict.fromkeys(
            ("weeds_per_photo", "count_error", "count_bias", "crop_called_weed", "unfamiliar"), 0
        )
        return Scores(
            **accuracy, **counts, photos=7, threshold=0.3, classes=[ClassScores(name="x", **accuracy)]
        )

    points = [Point(level=level, kept=1, scores=scores(map50)) for level, map50 in ((0.5, 0.25), (1, 0.75))]
    stress = Stress(brightness=points, occlusion=points, kind="blocks")
    stored = {
        "val": scores(0.11).model_dump(),
        "test": scores(0.75).model_dump(),
        "stress": stress.model_dump(),
    }
    model = read_model(model_path("yolov8n"))
    crop = model.description.crops[0].model_copy(update={"name": "beet", "scores": stored})
    described = model.description.model_copy(update={"crops": (crop,)})
    write_model(
        replace(model, description=described, weights={"w": np.zeros(1)}), tmp_path / "beet.safetensors"
    )
    sheet = serve(Settings(models_dir=tmp_path))().post("scores").json()["crops"][-1]
    assert (sheet["crop"], [card["map50"] for card in sheet["cards"]]) == ("beet", ["0.75"])
    line = sheet["charts"][0]["figure"]["data"][-1]
    assert (line["x"], line["y"]) == ([0.5, 1], [0.25, 0.75])


def test_a_full_queue_refuses_at_once_and_spares_the_other_work(monkeypatch):
    started, release = threading.Event(), threading.Event()
    monkeypatch.setattr(service, "download_samples", lambda: (started.set(), release.wait(60)))
    client = serve(Tight())()
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(client.post, "samples")
        started.wait(60)
        second, other = client.post("samples"), client.post("photo", content=png())
        release.set()
    assert (first.result().status_code, second.status_code, other.status_code) == (200, 503, 200)


def test_a_fault_shows_no_traceback(monkeypatch):
    monkeypatch.setattr(service, "read_photo", lambda *_, **__: 1 / 0)
    assert serve(Settings())().post("photo", content=png()).json() == {"error": wording.FAULT}
