"""Timings and measurements, run from the repository root: `python -m benchmarks.speed --help`."""
