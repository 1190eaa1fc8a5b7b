"""Compiling an OpenVINO graph for one tile size. Reading it back takes a third of the time."""

import hashlib
import io
import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import openvino as ov

KEPT_FILES = 8


def compiled(
    graph: ov.Model, shape: tuple[int, ...], settings: Mapping[str, object], folder: Path | None
) -> ov.CompiledModel:
    """`folder` belongs to this graph alone. OpenVINO's own cache has no bound."""
    core = ov.Core()
    cpu = [core.get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    key = repr((shape, settings, cpu, os.environ.get("ONEDNN_MAX_CPU_ISA")))
    file = folder and folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.blob"
    if file:
        with suppress(OSError, RuntimeError):
            return core.import_model(io.BytesIO(file.read_bytes()), "CPU", dict(settings))
    graph = graph.clone()
    graph.reshape([1, *shape])
    network = core.compile_model(graph, "CPU", dict(settings))
    if file:
        with suppress(OSError, RuntimeError):  # A cache that cannot be written only costs time.
            _store(network, file)
    return network


def _store(network: ov.CompiledModel, file: Path) -> None:
    for stale in sorted(file.parent.glob("*.blob"), key=os.path.getmtime)[: 1 - KEPT_FILES]:
        stale.unlink()
    with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as partial:
        partial.write(network.export_model().getbuffer())  # type: ignore[union-attr]
        partial.flush()
        os.fsync(partial.fileno())
    Path(partial.name).replace(file)
