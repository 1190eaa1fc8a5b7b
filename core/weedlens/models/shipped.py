"""The models that come with weedlens."""

from os import PathLike
from pathlib import Path

from weedlens.errors import WeedlensError

SHIPPED = {"ge-yolo": "GE-YOLO", "yef": "YEF", "yolov8n": "YOLOv8n"}  # name: title
DEFAULT_MODEL = "ge-yolo"

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the folder inside the package; a checkout has it at its root.
WEIGHTS_DIR = _PACKAGE / "weights" if (_PACKAGE / "weights").is_dir() else _PACKAGE.parents[1] / "weights"


def model_path(model: str | PathLike[str]) -> Path:
    """The file of a shipped name, a model file, or a training run's folder."""
    if isinstance(model, str) and model.casefold() in SHIPPED:
        return WEIGHTS_DIR / f"{model.casefold()}.safetensors"
    path = Path(model).expanduser()
    if path.is_dir() and len(inside := list(path.glob("*.safetensors"))) == 1:
        return inside[0]
    if not path.is_file():
        raise WeedlensError(f"There is no model {str(model)!r}; name a file, or one of {', '.join(SHIPPED)}.")
    return path
