"""What a Gradio Space runs, on a CPU machine, a GPU machine or ZeroGPU."""

import logging
import os
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any

import weedlens
from weedlens.photos.samples import download_samples
from weedlens.process import core_count, share_between_threads
from weedlens_app.settings import Settings, available_models

# A visitor's daily quota must cover all that a call asks for, so a small batch asks for little.
GPU_START_S, GPU_PHOTO_S = 20, 1


def serve() -> None:
    share_between_threads()
    settings, gpu = Settings(public=True), None
    if os.environ.get("CPU_CORES", "").isdecimal():  # The Space's share; the host's cores show too.
        os.environ["OMP_NUM_THREADS"] = str(min(int(os.environ["CPU_CORES"]), core_count()))
    try:
        download_samples()
    except weedlens.WeedlensError as error:
        logging.getLogger(__name__).warning("%s", error)
    if os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true"):
        gpu = _zero_gpu(settings)

    from weedlens_app.gradio_ui.app import USUAL_PORT, launch

    host, port = os.environ.get("GRADIO_SERVER_NAME", "0.0.0.0"), os.environ.get("GRADIO_SERVER_PORT")
    launch(settings, host, int(port or USUAL_PORT), gpu=gpu)


def _zero_gpu(settings: Settings) -> Any:
    """Only batches get the GPU, in a forked process. The live lab stays on the CPU."""
    os.environ["WEEDLENS_DEVICE"] = "cpu"  # `spaces` makes torch claim a GPU that this process lacks.
    import spaces

    # The thread escapes the tensor modes that `spaces` sets on this one, which are not made for tracing.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(_load_everything, settings).result()
    return spaces.GPU(duration=lambda job: GPU_START_S + GPU_PHOTO_S * len(job.photos))


def _load_everything(settings: Settings) -> None:
    """A fork during a slow first load or import would inherit its lock, held for good."""
    from weedlens.heatmaps.explaining import warm_up

    detectors = [weedlens.load(m.path, crop) for m in available_models(settings) for crop in m.crops]
    warm_up(detectors[0])
    import_module("pytorch_grad_cam")
