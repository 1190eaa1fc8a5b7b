"""Working through many photos on all cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from weedlens.process import core_count

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Map on all cores, in order, holding only a few results, so that memory stays level."""
    with ThreadPoolExecutor(core_count()) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) >= 2 * core_count():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
