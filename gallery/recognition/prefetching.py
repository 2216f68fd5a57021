"""Working on the next few items while the caller deals with this one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
THREADS = 2  # one decodes a photo while the other has one in the networks


def ahead(work: Callable[[T], R], items: Iterable[T], depth: int = THREADS) -> Iterator[tuple[T, Future[R]]]:
    """Each item with its result, in order. Only `depth` more are in hand at once, so memory stays flat."""
    with ThreadPoolExecutor(THREADS) as pool:
        waiting: deque[tuple[T, Future[R]]] = deque()
        for item in items:
            waiting.append((item, pool.submit(work, item)))
            if len(waiting) > depth:
                yield waiting.popleft()
        yield from waiting
