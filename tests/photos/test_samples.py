import csv
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from weedlens import WeedlensError
from weedlens.photos.samples import SAMPLE_LIST, cached_samples, download_samples

PHOTOS = {"a.jpg": b"first photo", "b.jpg": b"second photo"}


class Photos(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path[1:])
        body = self.server.files.get(self.path[1:])
        self.send_response(200 if body else 404)
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("WEEDLENS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Photos) as server:
        server.files, server.asked, server.listing = dict(PHOTOS), [], tmp_path / "samples.csv"
        rows = [
            f"rice,{name},{hashlib.sha256(data).hexdigest()},http://127.0.0.1:{server.server_port}/{name}"
            for name, data in PHOTOS.items()
        ]
        server.listing.write_text("\n".join(["crop,file,sha256,url", *rows]))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_samples_are_fetched_only_on_request_and_only_if_missing_or_damaged(server):
    assert cached_samples(server.listing) == [] and server.asked == []
    first, second = download_samples(server.listing)
    assert (first.crop, first.path.read_bytes()) == ("rice", b"first photo")
    second.path.write_bytes(b"damaged")
    assert cached_samples(server.listing) == [first]
    assert download_samples(server.listing) == [first, second] and server.asked == ["a.jpg", "b.jpg", "b.jpg"]


@pytest.mark.parametrize(("body", "cause"), [(b"<html>Log in</html>", "not the expected"), (None, "404")])
def test_a_wrong_answer_is_not_kept_and_the_rest_are(body, cause, server, tmp_path):
    server.files["a.jpg"] = body
    with pytest.raises(WeedlensError, match=rf"a\.jpg .*{cause}"):
        download_samples(server.listing)
    assert [path.name for path in (tmp_path / "cache").rglob("*.jpg")] == ["b.jpg"]


def test_being_offline_is_said_plainly(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(WeedlensError, match="you seem to be offline"):
        download_samples(server.listing)


def test_the_packaged_list_has_each_crop_over_https():
    rows = list(csv.DictReader(SAMPLE_LIST.read_text().splitlines()))
    assert {row["crop"] for row in rows} == {"rice", "sesame", "soy"}
    assert all(row["url"].startswith("https://") and len(row["sha256"]) == 64 for row in rows)
