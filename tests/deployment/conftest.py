import os
from pathlib import Path

import pytest

from weedlens.process import core_count

LOOPBACK = {"127.0.0.1", "::1", "localhost"}


class Watch:
    """Runs commands as a new user would: in an empty home, with none of this process's variables.

    Several libraries go quiet under pytest or CI, and `import weedlens` has set their switches here.
    """

    def __init__(self, folder):
        self.home, self._log = folder / "home", folder / "hosts"
        self.home.mkdir()
        self._log.touch()

    def command(self, *words, allowed=LOOPBACK, **variables):
        variables |= {
            "PATH": os.environ["PATH"],
            "HOME": self.home,
            "OMP_NUM_THREADS": core_count(),
            "PYTHONPATH": Path(__file__).with_name("watch"),
            "WATCH_LOG": self._log,
            "WATCH_ALLOWED": ",".join(allowed),
        }
        return ["env", "-i", *(f"{name}={value}" for name, value in variables.items()), *map(str, words)]

    @property
    def hosts(self):
        return set(self._log.read_text().split())

    @property
    def outside_hosts(self):
        return self.hosts - LOOPBACK

    @property
    def settings_files(self):
        """All files in the home that are neither a cache nor weedlens's own data."""
        ours = {".cache", "Caches", "weedlens"}
        found = (path.relative_to(self.home) for path in self.home.rglob("*") if path.is_file())
        return [path for path in found if ours.isdisjoint(path.parts)]


@pytest.fixture
def watch(tmp_path):
    if os.name != "posix":
        pytest.skip("needs the env command")
    return Watch(tmp_path)


@pytest.fixture(scope="session")
def photo(tmp_path_factory):
    from weedlens.datasets.writing import save_jpeg
    from weedlens.photos.scene import draw_scene

    save_jpeg(draw_scene("rice", 1).rgb, path := tmp_path_factory.mktemp("photo") / "plot.jpg")
    return path
