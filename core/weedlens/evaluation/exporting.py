"""Writing a model for other runtimes, and scoring what was written before it is accepted."""

import json
import re
import shutil
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import openvino as ov
import torch

from weedlens.datasets.dataset import Dataset
from weedlens.detection.detector import Detector
from weedlens.detection.engines.choice import int8_ranges, make_engine
from weedlens.detection.engines.conversion import converted
from weedlens.detection.engines.graph import OUTPUT_NAMES, InferenceGraph
from weedlens.detection.engines.openvino_engine import OpenVinoEngine
from weedlens.errors import WeedlensError
from weedlens.evaluation.scoring import score
from weedlens.models.model_file import Model

ExportFormat = Literal["onnx", "openvino", "openvino-int8"]
TOLERANCE = 0.01


@dataclass(frozen=True)
class Export:
    """The files written, and mAP50 of the original in fp32 and of the export as read back."""

    files: tuple[Path, ...]
    original_map50: float
    exported_map50: float


def export(
    model: Model, crop: str | None, kind: ExportFormat, dataset: Dataset, split: str, out: Path
) -> Export:
    """Nothing reaches `out` unless it scores within 0.01 mAP50 of the original on `dataset`."""
    described = model.description.crop(crop)
    original = score(Detector(model, crop, make_engine(model, crop, "torch")), dataset, split).map50
    if original <= TOLERANCE:
        raise WeedlensError(
            f"{model.name} finds nothing in {dataset.name}, so it cannot check an export; use other photos."
        )
    with tempfile.TemporaryDirectory(prefix="weedlens-", ignore_cleanup_errors=True) as scratch:
        stem = "-".join([model.name, re.sub(r"\W+", "_", described.name), kind])
        path = Path(scratch) / f"{stem}.{'onnx' if kind == 'onnx' else 'xml'}"
        if kind == "onnx":
            write_onnx(model, path)
        else:
            graph = converted(model, int8_ranges(model, crop) if kind == "openvino-int8" else {})
            for port, name in zip([*graph.inputs, *graph.outputs], ["rgb", *OUTPUT_NAMES], strict=True):
                port.get_tensor().set_names({name})
            ov.save_model(graph, path, compress_to_fp16=False)
        engine = OpenVinoEngine(ov.Core().read_model(path), "int8" if kind == "openvino-int8" else "fp32")
        exported = score(Detector(model, crop, engine), dataset, split).map50
        if exported < original - TOLERANCE:
            raise WeedlensError(
                f"The {kind} export scores {exported:.3f} mAP50 against {original:.3f}, so it was not kept; "
                "export in fp32 instead."
            )
        classes = model.description.class_slice(crop)
        about = {
            **described.model_dump(include={"name", "classes", "input_size", "threshold"}),
            "class_outputs": list(range(classes.start, classes.stop)),
            "levels_exposure": model.description.levels_exposure,
            "map50": exported,
        }
        path.with_suffix(".json").write_text(json.dumps(about, indent=2), "utf-8")
        out.mkdir(parents=True, exist_ok=True)
        files = tuple(Path(shutil.copy(file, out)) for file in sorted(Path(scratch).iterdir()))
    return Export(files, original, exported)


def write_onnx(model: Model, path: Path) -> None:
    """The inference graph, for any batch and any size that is a multiple of 32."""
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            InferenceGraph(model.network()).eval(),
            (torch.zeros(1, 96, 128, 3, dtype=torch.uint8),),
            path,
            input_names=["rgb"],
            output_names=OUTPUT_NAMES,
            dynamic_axes={
                "rgb": {0: "batch", 1: "height", 2: "width"},
                "signature": {0: "batch"},
                **{name: {0: "batch", 1: f"{name}_rows", 2: f"{name}_columns"} for name in OUTPUT_NAMES[1:]},
            },
            opset_version=18,
            dynamo=False,
        )
