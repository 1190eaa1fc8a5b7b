"""Finding a GPU without paying for torch's import on machines that have none."""

import ctypes
import os
import platform
import sys


def best_device() -> str:
    """`WEEDLENS_DEVICE` if set; else CUDA, else Apple's GPU, else the CPU."""
    if chosen := os.environ.get("WEEDLENS_DEVICE"):
        return chosen
    apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    if not (apple_silicon or _has_nvidia_driver()):
        return "cpu"
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
