"""Sliding windows as slices, which every exporter takes at any input size."""

from torch import Tensor


def taps(padded: Tensor, size: int, stride: int = 1) -> list[Tensor]:
    """For each place in a square window, row by row, the map of what lies there."""
    spans = [slice(start, start + 1 - size or None, stride) for start in range(size)]
    return [padded[..., rows, columns] for rows in spans for columns in spans]
