"""Two CPU processes under torchrun. Run as a script, this file is what each of them does."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np

from weedlens.datasets.drawn import drawn_dataset
from weedlens.datasets.opening import open_dataset
from weedlens.datasets.writing import write_yolo


def work(folder, rank):
    """Each process has its own output folder, as on hosts that share no disk."""
    from weedlens.training import loop
    from weedlens.training.recipe import Recipe
    from weedlens.training.run import Plan, fit

    def stop(progress):
        if progress.step == 2:
            raise KeyboardInterrupt

    recipe = Recipe(epochs=4, batch=2, optimizer="sgd", box_loss="wiou")
    plan, reports = Plan([open_dataset(folder / "sesame")], "yef", recipe, input_sizes={"sesame": 64}), []
    whole = fit(plan, folder / f"whole-{rank}", reports.append)
    loop.CHECKPOINT_SECONDS = 0
    try:
        fit(plan, folder / f"stopped-{rank}", stop)
    except KeyboardInterrupt:
        resumed = fit(plan, folder / f"stopped-{rank}", reports.append)
    seen = {
        "steps": [(report.step, report.images) for report in reports],
        "loss": sum(reports[0].losses.values()),
        "fingerprints": [whole.fingerprint, resumed.fingerprint],
        "weights": whole.weights["model.25.cv3.0.2.weight"].ravel().tolist(),
    }
    (folder / f"{rank}.json").write_text(json.dumps(seen))


def test_two_processes_train_one_network_and_resume_together(tmp_path):
    write_yolo(drawn_dataset("sesame", tmp_path / "drawn", {"train": range(4)}), tmp_path / "sesame")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}", __file__, tmp_path]
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    environment = {"OMP_NUM_THREADS": "1", "WEEDLENS_DEVICE": "cpu", "GLOO_SOCKET_IFNAME": loopback}
    subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *launch],
        env=os.environ | environment,
        check=True,
        timeout=600,
    )
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1))
    assert first["steps"] == second["steps"] == [[1, 4], [2, 8], [3, 12], [4, 16], [3, 12], [4, 16]]
    assert first["loss"] != second["loss"]  # They saw other photos,
    np.testing.assert_array_equal(first["weights"], second["weights"])  # and took the same steps.
    assert first["fingerprints"][0] == first["fingerprints"][1]
    assert not (tmp_path / "stopped-1").exists()


if __name__ == "__main__":
    work(Path(sys.argv[1]), os.environ["RANK"])
