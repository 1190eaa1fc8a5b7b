import hashlib
import io
import json
import shlex
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import version
from pathlib import Path
from unittest.mock import create_autospec
from urllib.parse import parse_qs, urlsplit
from urllib.request import urlopen

import huggingface_hub as hub
import pytest
import yaml
from gradio_client import Client, handle_file
from packaging.requirements import Requirement
from typer.testing import CliRunner

import weedlens
from benchmarks.servers import serving
from weedlens.process import cache_dir
from weedlens_app.cli.main import app

CHECKOUT = Path(__file__).parents[2]
# The real `spaces` forks and pickles; only CUDA itself, which the worker would start, is replaced.
WITHOUT_CUDA = """
import runpy, weedlens, spaces.zero.torch as zero
from weedlens import loading
zero.init = zero.move = lambda *args, **kwargs: None
make = loading.make_engine
loading.make_engine = lambda *parts: make(*("torch" if part == "cuda" else part for part in parts))
runpy.run_path("app.py", run_name="__main__")
"""


def space(*words):
    return CliRunner().invoke(app, ["space", *map(str, words)], catch_exceptions=False)


def card_of(folder):
    return yaml.safe_load((folder / "README.md").read_text("utf-8").split("---\n")[1])


@pytest.fixture
def staged(tmp_path):
    space("stage", tmp_path / "space")
    return tmp_path / "space"


@pytest.fixture
def platform(staged, photo):
    """Plays the host of the sample photos, and ZeroGPU's scheduler. It lists the requests it gets."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            asked.append(urlsplit(self.path))
            granted = {"idle": True, "nvidiaIndex": 0, "nvidiaUUID": "GPU-0", "allowToken": "token"}
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(photo.read_bytes() if self.command == "GET" else json.dumps(granted).encode())

        do_GET = do_POST = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url, digest = f"http://127.0.0.1:{server.server_port}", hashlib.sha256(photo.read_bytes()).hexdigest()
        listing = f"crop,file,sha256,url\nrice,a.jpg,{digest},{url}/a.jpg\n"
        (staged / "weedlens" / "photos" / "samples.csv").write_text(listing)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield url, asked
        server.shutdown()


@pytest.mark.parametrize("machine", ["CPU", "ZeroGPU"])
def test_the_staged_folder_starts_as_a_space_and_counts_plants(watch, staged, platform, photo, machine):
    (url, asked), entry = platform, [card_of(staged)["app_file"]]
    variables = {"SYSTEM": "spaces", "SPACE_ID": "someone/weedlens", "GRADIO_SERVER_NAME": "127.0.0.1"}
    if machine == "ZeroGPU":
        (cgroup := watch.home / "cgroup").write_text("0::/space\n")
        variables |= {"SPACES_ZERO_GPU": "true", "SPACES_ZERO_DEVICE_API_URL": url}
        variables["ZEROGPU_PROC_SELF_CGROUP_PATH"], entry = cgroup, ["-c", WITHOUT_CUDA]
    (cache := watch.home / "cache").mkdir()
    (cache_dir() / "openvino").mkdir(parents=True, exist_ok=True)
    (cache / "openvino").symlink_to(cache_dir() / "openvino")  # Saves converting three networks.
    start = f'cd "$0" && export GRADIO_SERVER_PORT="$2" && exec {shlex.join([sys.executable, *entry])}'
    with serving(watch.command("sh", "-c", start, staged, WEEDLENS_CACHE=cache, **variables)) as server:
        client = Client(server.url, verbose=False, analytics_enabled=False, download_files=False)
        job = client.submit([handle_file(str(photo))], "rice", "YOLOv8n", "auto", 0.01, 0, api_name="/detect")
        result, _ = job.result(timeout=300)
        client.close()
        with urlopen(f"{server.url}/weedlens/source") as response:
            source = zipfile.ZipFile(io.BytesIO(response.read()))
        assert not server.tracebacks, server.log.read_text()

    engine = "torch" if machine == "ZeroGPU" else "auto"
    expected = weedlens.load("yolov8n", "rice", engine).detect(photo, confidence=0.01)
    assert result["photos"][0]["plants"][0]["confidence"] == pytest.approx(expected.confidence[0], abs=0.1)
    assert (
        url in source.read("weedlens/core/weedlens/photos/samples.csv").decode()
    )  # It runs the staged copy.
    assert (cache / "samples" / "rice" / "a.jpg").read_bytes() == photo.read_bytes()
    assert watch.outside_hosts == set()
    if machine == "ZeroGPU":
        assert [one.path for one in asked] == ["/a.jpg", "/startup-report", "/schedule", "/allow", "/release"]
        assert int(parse_qs(asked[2].query)["durationSeconds"][0]) < 60


def test_a_gradio_space_pins_what_zerogpu_supports(staged):
    card = card_of(staged)
    assert (card["sdk"], card["sdk_version"], card["python_version"]) == ("gradio", version("gradio"), "3.12")
    needed = list(map(Requirement, (staged / "requirements.txt").read_text().splitlines()))
    torches = [one.specifier for one in needed if one.name == "torch"]
    allowed = [v for v in ("2.7.1", "2.8.0", "2.11.0", "2.12.0") if all(v in one for one in torches)]
    assert allowed == ["2.8.0", "2.11.0"]
    assert {one.name for one in needed} & {"openvino", "grad-cam", "pytest"} == {"openvino", "grad-cam"}
    assert not [*staged.rglob("__pycache__"), *staged.rglob("node_modules")]


def test_a_streamlit_space_is_the_dockerfiles_whole_context(tmp_path):
    space("stage", tmp_path, "--app", "streamlit")
    assert (card_of(tmp_path)["sdk"], card_of(tmp_path)["app_port"]) == ("docker", 7860)
    kept = [line[1:] for line in (CHECKOUT / ".dockerignore").read_text().splitlines() if line[0] == "!"]
    assert len(kept) > 5 and all((tmp_path / name).exists() for name in kept)
    own, staged = ((folder / "Dockerfile").read_text() for folder in (CHECKOUT, tmp_path))
    assert staged.startswith(own) and staged.endswith('CMD ["review", "--public"]\n')
    assert "XSRF_PROTECTION=false" in staged and "XSRF" not in own


def test_staging_overwrites_nothing(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(weedlens.WeedlensError, match="not an empty folder"):
        space("stage", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.fixture
def api(monkeypatch):
    """The Hub client with its real signatures, and no network."""
    client = create_autospec(hub.HfApi)
    monkeypatch.setattr(hub, "HfApi", client)
    monkeypatch.setattr(hub, "get_token", lambda: "a token")
    client.return_value.create_repo.return_value.repo_id = "someone/weeds"
    return client.return_value


@pytest.mark.parametrize(
    ("options", "private", "hardware"),
    [([], True, None), (["--public", "--hardware", "zero-a10g"], False, "zero-a10g")],
)
def test_a_new_space_is_private_unless_asked(api, staged, options, private, hardware):
    space("upload", staged, "weeds", *options)
    api.create_repo.assert_called_once_with(
        "weeds",
        repo_type="space",
        space_sdk="gradio",
        space_hardware=hardware,
        private=private,
        exist_ok=True,
    )
    sent = api.upload_folder.call_args.kwargs
    assert (sent["repo_id"], sent["repo_type"], sent["folder_path"]) == ("someone/weeds", "space", staged)


def test_only_a_staged_folder_is_uploaded(api):
    with pytest.raises(weedlens.WeedlensError, match="not a staged Space"):
        space("upload", CHECKOUT, "someone/weeds")
    assert api.method_calls == []


def test_a_failed_upload_says_why(api, staged, monkeypatch):
    api.create_repo.side_effect = OSError("403 Forbidden")
    with pytest.raises(weedlens.WeedlensError, match="Could not upload to someone/weeds: 403 Forbidden"):
        space("upload", staged, "someone/weeds")
    monkeypatch.setattr(hub, "get_token", lambda: None)
    with pytest.raises(weedlens.WeedlensError, match="hf auth login"):
        space("upload", staged, "someone/weeds")
