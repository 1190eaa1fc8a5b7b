"""The password, the source offer and the other guards round both front ends."""

import io
import os
import socket
import time
import zipfile

import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from weedlens import WeedlensError
from weedlens_app.gradio_ui.uploads import UploadGuard, sweep
from weedlens_app.settings import Limits, Settings
from weedlens_app.streamlit_ui.visits.desk import Desk
from weedlens_app.web.address import choose_port
from weedlens_app.web.files import file_routes
from weedlens_app.web.host_names import LocalNamesOnly
from weedlens_app.web.password import PasswordGate

PASSWORD = "grün & 100%"


async def greet(websocket):
    await websocket.accept()
    await websocket.send_text("hello")


def client_of(*middleware, settings=None):
    routes = [
        *file_routes(settings or Settings(source_url="")),
        WebSocketRoute("/socket", greet),
        Route("/gradio_api/upload", PlainTextResponse("stored"), methods=["POST"]),
    ]
    return TestClient(Starlette(routes=routes, middleware=middleware), follow_redirects=False)


def test_only_the_password_opens_pages_and_sockets():
    client = client_of(Middleware(PasswordGate, password=PASSWORD))
    assert client.get("/weedlens/health").status_code == 200
    assert client.post("/login", data={"password": "grün"}).status_code == 401
    assert client.get("/weedlens/viewer/lab.js").status_code == 401
    with pytest.raises(WebSocketDisconnect), client.websocket_connect("/socket"):
        pass
    client.post("/login", data={"password": PASSWORD})
    assert client.get("/weedlens/viewer/lab.js").status_code == 200
    with client.websocket_connect("/socket") as websocket:
        assert websocket.receive_text() == "hello"


@pytest.mark.parametrize(
    "host", ["localhost:7860", "127.0.0.1:8501", "[::1]:7860", "192.168.1.20", "farm-pc:7860", "Farm.local"]
)
def test_an_open_server_answers_to_local_names(host):
    assert client_of(Middleware(LocalNamesOnly)).get("/weedlens/health", headers={"host": host}).text == "ok"


@pytest.mark.parametrize("host", ["example.org:7860", "127.0.0.1.example.org", "localhost.example.org"])
def test_an_open_server_refuses_a_name_that_any_site_could_point_at_it(host):
    client = client_of(Middleware(LocalNamesOnly))
    assert "WEEDLENS_PASSWORD" in client.get("/weedlens/viewer/lab.js", headers={"host": host}).text
    with pytest.raises(WebSocketDisconnect), client.websocket_connect("/socket", headers={"host": host}):
        pass


def test_a_public_visitors_visits_expire_after_a_day(tmp_path):
    desk = Desk(Settings(public=True, visits_dir=tmp_path))
    for ticket, hours in (("gone", 25), ("here", 23)):
        desk.shelf(ticket).create(field=ticket)
        os.utime(desk.shelf(ticket).folder, (0, time.time() - 3600 * hours))
    desk.sweep()
    assert [len(desk.shelf(ticket).keys()) for ticket in ("gone", "here")] == [0, 1]


def test_the_source_is_linked_or_else_handed_out():
    linked = client_of(settings=Settings(source_url="https://example.org/code")).get("/weedlens/source")
    assert linked.headers["location"] == "https://example.org/code"
    names = zipfile.ZipFile(io.BytesIO(client_of().get("/weedlens/source").content)).namelist()
    wanted = {"LICENSE", "core/weedlens/loading.py", "app/weedlens_app/viewer/stage.js"}
    assert {f"weedlens/{name}" for name in wanted} <= set(names)
    assert not [name for name in names if "node_modules" in name or name.endswith((".pyc", ".safetensors"))]


@pytest.mark.parametrize("name", ["package.json", "..%2Fsettings.py", "missing.js"])
def test_the_viewers_folder_serves_only_the_viewer(name):
    assert client_of().get(f"/weedlens/viewer/{name}").status_code == 404


@pytest.mark.parametrize(("megabytes", "status"), [(0.5, 200), (1.5, 507), (2.5, 413)])
def test_batch_uploads_are_bounded_alone_and_together(tmp_path, megabytes, status):
    (tmp_path / "earlier").write_bytes(bytes(2_000_000))
    guard = Middleware(UploadGuard, folder=tmp_path, limits=Limits(upload_mb=1, batch_photos=2, disk_mb=3))
    assert (
        client_of(guard).post("/gradio_api/upload", content=bytes(int(megabytes * 1e6))).status_code == status
    )


def test_batch_files_expire_unless_in_use(tmp_path):
    for name in ("old/a.jpg", "mixed/a.jpg", "mixed/fresh.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for name in ("old/a.jpg", "old", "mixed/a.jpg", "mixed"):
        os.utime(tmp_path / name, (0, time.time() - 130))
    sweep(tmp_path, keep_minutes=2)
    assert [path.name for path in tmp_path.iterdir()] == ["mixed"]


def test_a_taken_port_is_refused_if_named_and_else_passed_over():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert choose_port("127.0.0.1", None, usual=port) > port
        with pytest.raises(WeedlensError, match=f"{port}.*--port"):
            choose_port("127.0.0.1", port, usual=1)
