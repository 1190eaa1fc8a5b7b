"""Timing rivals fairly, and printing the result."""

import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from weedlens.process import core_count

Input = TypeVar("Input")

# A child's peak memory starts at its parent's, so the parent must be small.
TIMER = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def race(
    rivals: Mapping[str, Callable[[Input], object]], inputs: Sequence[Input], rounds: int = 3
) -> dict[str, float]:
    """Median milliseconds. Rivals take turns, so that a busy moment hurts them alike."""
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, rival in rivals.items():
            rival(inputs[0])  # Warms it up, while the last rival's threads stop spinning.
            for item in inputs:
                start = time.perf_counter()
                rival(item)
                times[name].append(1000 * (time.perf_counter() - start))
    return {name: statistics.median(spent) for name, spent in times.items()}


def run_timed(
    command: Sequence[str | Path], environment: Mapping[str, str] | None = None
) -> tuple[float, float]:
    """A command's seconds, and its peak memory in MB."""
    output = subprocess.check_output([sys.executable, "-c", TIMER, *command], env=environment)
    seconds, peak = map(float, output.split())
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def print_times(title: str, times: Mapping[str, float], ours: str = "weedlens", unit: str = "ms") -> None:
    print(f"\n{title}")
    for name, spent in times.items():
        print(f"  {name:<34}{spent:>9.1f} {unit}{spent / times[ours]:>8.2f}×", flush=True)


def print_machine() -> None:
    packages = ("torch", "openvino", "ultralytics-opencv-headless")
    print(f"{platform.machine()}, {core_count()} cores;", ", ".join(f"{p} {version(p)}" for p in packages))
