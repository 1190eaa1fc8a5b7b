"""Laying out the folder that becomes a Space."""

import shutil
from collections.abc import Mapping
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Literal

import yaml

import weedlens
import weedlens_app
from weedlens.errors import WeedlensError
from weedlens.models.shipped import SHIPPED, WEIGHTS_DIR, model_path

FrontEnd = Literal["gradio", "streamlit"]

TAG = "weedlens"
ENTRY = "from weedlens_app.space.serving import serve\n\nserve()\n"
ZERO_GPU_REQUIREMENTS = ["spaces", "torch<2.12", "torchvision<0.27"]
BUILD_FILES = ("Dockerfile", ".dockerignore", "LICENSE", "pyproject.toml", "requirements.txt")
DOCKER_SPACE_STEPS = """
# A Space shows the app in a frame on another site, where Streamlit's XSRF cookie would block uploads.
ENV STREAMLIT_SERVER_ENABLE_XSRF_PROTECTION=false
RUN weedlens samples || true
CMD ["review", "--public"]
"""
ABOUT = """# weedlens

Find, count and check weeds in photos of rice, sesame and soy, with GE-YOLO and YEF.
The source is in this Space's files, under the AGPL. The models and their data are described in `{weights}/`.
"""
_LIBRARY, _APP = (Path(package.__path__[0]) for package in (weedlens, weedlens_app))


def stage(folder: Path, front_end: FrontEnd = "gradio") -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise WeedlensError(f"{folder} is not an empty folder; delete it or name another.")
    if any(folder.resolve().is_relative_to(source.resolve()) for source in (_LIBRARY, _APP, WEIGHTS_DIR)):
        raise WeedlensError(f"{folder} lies inside what would be copied; name a folder outside it.")
    if missing := [name for name in SHIPPED if not model_path(name).is_file()]:
        raise WeedlensError(f"The weights of {missing[0]} are not in {WEIGHTS_DIR}; install weedlens again.")
    sdk, weights = _gradio(folder) if front_end == "gradio" else _docker(folder)
    _copy(WEIGHTS_DIR, folder / weights)
    card = {
        "title": "weedlens",
        "emoji": "🌱",
        "colorFrom": "green",
        "colorTo": "gray",
        "short_description": "Find, count and check weeds in field photos",
        "license": "agpl-3.0",
        "tags": [TAG, "agriculture", "object-detection"],
        **sdk,
    }
    front_matter = yaml.safe_dump(card, allow_unicode=True, sort_keys=False)
    (folder / "README.md").write_text(f"---\n{front_matter}---\n\n{ABOUT.format(weights=weights)}", "utf-8")


def _gradio(folder: Path) -> tuple[Mapping[str, object], str]:
    """A Space installs its requirements before it has the files, so our packages lie beside the entry."""
    for package in (_LIBRARY, _APP):
        _copy(package, folder / package.name)
    installed = distribution("weedlens")
    record = folder / f"weedlens-{installed.version}.dist-info"  # The app reads its own version from it.
    (record / "licenses").mkdir(parents=True)
    for name in ("METADATA", "licenses/LICENSE"):
        (record / name).write_text(installed.read_text(name) or "", "utf-8")
    shutil.copyfile(record / "licenses/LICENSE", folder / "LICENSE")
    needed = [line for line in installed.requires or () if "extra ==" not in line]
    (folder / "requirements.txt").write_text("\n".join([*needed, *ZERO_GPU_REQUIREMENTS, ""]), "utf-8")
    (folder / "app.py").write_text(ENTRY, "utf-8")
    sdk = {"sdk": "gradio", "sdk_version": version("gradio"), "python_version": "3.12", "app_file": "app.py"}
    return sdk, "weedlens/weights"


def _docker(folder: Path) -> tuple[Mapping[str, object], str]:
    """The checkout's own Dockerfile, with what a Space needs at its end."""
    checkout = _LIBRARY.parents[1]
    if _LIBRARY.parent.name != "core" or not (checkout / "Dockerfile").is_file():
        raise WeedlensError(
            "A Streamlit Space is built from a clone; make one, run `pip install -e .`, and stage again."
        )
    for package in (_LIBRARY, _APP):
        _copy(package, folder / package.relative_to(checkout))
    for name in BUILD_FILES:
        shutil.copyfile(checkout / name, folder / name)
    with (folder / "Dockerfile").open("a", encoding="utf-8", newline="\n") as file:
        file.write(DOCKER_SPACE_STEPS)
    return {"sdk": "docker", "app_port": 7860}, "weights"


def _copy(source: Path, target: Path) -> None:
    clutter = shutil.ignore_patterns(".*", "__pycache__", "node_modules")
    shutil.copytree(source, target, ignore=clutter, dirs_exist_ok=True)
