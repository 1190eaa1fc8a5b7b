"""Converting a model to OpenVINO's form, once: later starts read it back without importing torch."""

import hashlib
import shutil
import tempfile
import threading
import warnings
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import openvino as ov

from weedlens.detection.engines.int8 import Range, quantise
from weedlens.models.model_file import Model
from weedlens.process import cache_dir

KEPT_CONVERSIONS = 24
_tracing = threading.Lock()


def conversion_folder(model: Model, ranges: Mapping[str, Range]) -> Path:
    """Changes with all that shapes the graph."""
    here = Path(__file__).parent
    files = [here / "graph.py", here / "int8.py", *sorted((here.parents[1] / "models").rglob("*.py"))]
    sources = [hashlib.sha256(file.read_bytes()).digest() for file in files]
    key = repr((model.fingerprint, sorted(ranges.items()), ov.__version__, version("weedlens"), sources))
    return cache_dir() / "openvino" / hashlib.sha256(key.encode()).hexdigest()[:24]


def converted(model: Model, ranges: Mapping[str, Range]) -> ov.Model:
    """The model's inference graph, for one image of any size; in INT8 if there are `ranges`."""
    folder = conversion_folder(model, ranges)
    with suppress(RuntimeError):
        return ov.Core().read_model(folder / "model.xml")
    graph = converted(model, {}) if ranges else _trace(model)
    if ranges:
        quantise(graph, ranges)
    with suppress(OSError, RuntimeError):  # A cache that cannot be written only costs time.
        _store(graph, folder)
    return graph


def _trace(model: Model) -> ov.Model:
    import torch

    from weedlens.detection.engines.graph import InferenceGraph

    example = torch.zeros(1, 96, 128, 3, dtype=torch.uint8)
    with _tracing, warnings.catch_warnings(action="ignore"), torch.no_grad():
        traced = torch.jit.trace(InferenceGraph(model.network()).eval(), example, check_trace=False)  # type: ignore[no-untyped-call]
        return ov.convert_model(traced, example_input=example, input=[[1, -1, -1, 3]], share_weights=False)


def _store(graph: ov.Model, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    oldest_first = sorted(folder.parent.iterdir(), key=lambda path: path.stat().st_mtime)
    for stale in [folder, *oldest_first[:-KEPT_CONVERSIONS]]:
        shutil.rmtree(stale, ignore_errors=True)
    partial = Path(tempfile.mkdtemp(dir=folder.parent))
    ov.save_model(graph, partial / "model.xml", compress_to_fp16=False)
    partial.rename(folder)
