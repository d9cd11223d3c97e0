"""Spreads work that releases the GIL over all cores.

Numba's own `parallel=True` can abort when two threads enter it, and balances uneven work badly.
"""

import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

CORES = os.process_cpu_count() or 1
_helpers = ThreadPoolExecutor(max(1, CORES - 1), "plenoscope-kernel")


def for_each[R](count: int, job: Callable[[int], R]) -> list[R]:
    """[job(0), ..., job(count - 1)]. The caller works too, so nested calls cannot deadlock."""
    tickets = itertools.count()
    results: dict[int, R] = {}

    def work() -> None:
        while (index := next(tickets)) < count:
            results[index] = job(index)

    helpers = [_helpers.submit(work) for _ in range(min(CORES, count) - 1)]
    try:
        work()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[index] for index in range(count)]


def for_spans[R](length: int, step: int, job: Callable[[int, int], R]) -> list[R]:
    """job(start, stop) over 0..length. Spans ignore the core count, so sums repeat exactly."""
    return for_each(-(-length // step), lambda i: job(i * step, min(length, (i + 1) * step)))


def stream[A, R](
    job: Callable[[A], R],
    items: Iterable[A],
    workers: int = min(CORES, 16),  # each holds whole frames
    ended: threading.Event | None = None,
) -> Iterator[R]:
    """Like `map`, in order, but working a few items ahead on all cores.

    `ended` is set when no more results are wanted, so that long jobs can give up.
    """
    pool = ThreadPoolExecutor(workers, "plenoscope-stream")
    ahead: deque[Future[R]] = deque()
    try:
        for item in items:
            ahead.append(pool.submit(job, item))
            if len(ahead) > workers:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        if ended:
            ended.set()
        pool.shutdown(cancel_futures=True)
