"""What every engine offers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from weedlens.detection.decoding import Candidates
from weedlens.photos.photo import Rgb


class Seen(NamedTuple):
    """One tile's candidates, and its signature: the backbone's features, averaged over the tile."""

    candidates: Candidates
    signature: NDArray[np.float32]


class Engine(Protocol):
    """Safe to call from several threads at once."""

    @property
    def device(self) -> str:
        """For people: "CPU (OpenVINO, INT8)"."""

    def run(self, tiles: Sequence[Rgb], classes: slice, floor: float, shared: bool) -> list[Seen]:
        """Tiles are of one size. A candidate has a logit above `floor` for one of `classes`.

        `shared` says that other work runs beside this call, so throughput matters and not latency.
        """
