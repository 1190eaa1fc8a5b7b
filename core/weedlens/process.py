"""Settings of this process that must be in place before the heavy libraries load."""

import ctypes
import os
import sys
from pathlib import Path

from platformdirs import user_cache_path

M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8  # from glibc's malloc.h


def cache_dir() -> Path:
    """Where converted networks, sample photos and unpacked datasets are kept."""
    return Path(os.environ.get("WEEDLENS_CACHE") or user_cache_path("weedlens"))


def core_count() -> int:
    """The cores that weedlens may use: `OMP_NUM_THREADS` if set, else all that it is allowed."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(os.environ.get("OMP_NUM_THREADS", "").split(",")[0] or allowed or 1)


def stay_private() -> None:
    """Stop the libraries from calling home, without touching the user's own settings files."""
    os.environ.update(
        YOLO_OFFLINE="true",
        YOLO_AUTOINSTALL="false",
        OPENVINO_TELEMETRY_OPTOUT="1",
        NNCF_CI="1",
        GRADIO_ANALYTICS_ENABLED="False",
        HF_HUB_DISABLE_TELEMETRY="1",
        STREAMLIT_BROWSER_GATHER_USAGE_STATS="false",
    )
    os.environ.setdefault("YOLO_CONFIG_DIR", str(cache_dir()))
    os.environ.setdefault("YOLO_VERBOSE", "false")


def claim_cores() -> None:
    """Get ahead of ultralytics, which limits the process to one thread if nothing is set."""
    os.environ["OMP_NUM_THREADS"] = os.environ.get("OMP_NUM_THREADS") or str(core_count())


def keep_freed_memory() -> None:
    """Make glibc reuse large blocks: a training step otherwise page-faults every activation in."""
    _set_allocator(M_MMAP_MAX, 0)
    _set_allocator(M_TRIM_THRESHOLD, 2**31 - 1)


def share_between_threads() -> None:
    """For a server. Torch's idle threads would spin on cores that other requests need, which makes a
    heatmap many times slower, and glibc would keep each thread's freed memory for that thread alone.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    _set_allocator(M_ARENA_MAX, 1)


def _set_allocator(option: int, value: int) -> None:
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(option, value)
