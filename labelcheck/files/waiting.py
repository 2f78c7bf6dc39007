"""On a network mount, each call on a file mostly waits. So such calls overlap, once they have proved slow."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from time import perf_counter
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")
_SLOW_SECONDS, _SLOW_IN_A_ROW = 0.0004, 4
_THREADS, _ITEMS_AT_ONCE = 64, 4


class Pace:
    """Tells a slow disk. One slow call proves nothing, since the process may have lost its turn."""

    def __init__(self) -> None:
        self.is_slow = False
        self._in_a_row = 0

    def timed(self, call: Callable[[Item], Answer], item: Item) -> Answer:
        start = perf_counter()
        answer = call(item)
        self._in_a_row = self._in_a_row + 1 if perf_counter() - start > _SLOW_SECONDS else 0
        self.is_slow |= self._in_a_row == _SLOW_IN_A_ROW
        return answer


def overlapped(call: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
    """As `map`. A local disk is asked without threads, which would cost more than its answers do."""
    pace, remaining = Pace(), iter(items)
    for item in remaining:
        yield pace.timed(call, item)
        if pace.is_slow:
            yield from _in_threads(call, remaining)


def _in_threads(call: Callable[[Item], Answer], items: Iterator[Item]) -> Iterator[Answer]:
    threads = ThreadPoolExecutor(_THREADS)
    started: deque[Future[list[Answer]]] = deque()
    try:
        while some := list(islice(items, _ITEMS_AT_ONCE)):
            started.append(threads.submit(list, map(call, some)))
            if len(started) > 4 * _THREADS:
                yield from started.popleft().result()
        for future in started:
            yield from future.result()
    finally:
        threads.shutdown(cancel_futures=True)
