"""The notebooks run as they are, but for a tiny budget in place of their parameters."""

from pathlib import Path

import nbformat
import pytest
from jupyter_client import KernelManager
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
TINY = {
    "tour": "MODELS, DRAWN_SCENES = ['yolov8n'], 1",
    "train": "START, MINUTES, INPUT_SIZE, DRAWN_SCENES = 'yolov8n', 0.001, 96, 4",
    "papers": "TABLE, SEEDS, EPOCHS, INPUT_SIZE, DRAWN_SCENES = 'yef-10', 1, 1, 64, 2",
}


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """One for all, so that torch is imported once."""
    manager = KernelManager(kernel_name="python3", client_class="jupyter_client.AsyncKernelClient")
    manager.start_kernel(cwd=tmp_path_factory.mktemp("notebooks"))
    yield manager
    manager.shutdown_kernel(now=True)


def test_every_notebook_is_tested_and_has_no_outputs():
    assert {path.stem for path in NOTEBOOKS.glob("*.ipynb")} == set(TINY)
    for path in NOTEBOOKS.glob("*.ipynb"):
        assert not any(cell.get("outputs") for cell in nbformat.read(path, 4).cells)


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("tour", ["<Plants", "mAP50 (95%)", "application/vnd.plotly", "image/png"]),
        ("train", ["Training on", "mAP50 (95%)", "image/png"]),
        ("papers", ["372352", "psnr_db", "YEF, Table 10", "application/vnd.plotly"]),
    ],
)
def test_a_notebook_runs(kernel, name, shown):
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4)
    (parameters,) = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ())]
    parameters.source = f"%reset -f\n{parameters.source}\n{TINY[name]}"
    client = NotebookClient(notebook, kernel, timeout=600)
    client.execute()
    client.kc.stop_channels()
    outputs = str([cell.get("outputs") for cell in notebook.cells])
    assert [text for text in shown if text not in outputs] == []
