"""Has scoring done by the workers of a Dask scheduler, which read the same files as we do."""

import logging
import os
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import util
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import PlenoscopeError
from ...core.lineup import Lineup
from ...core.metrics import METRICS, find_metrics
from ...core.metrics.apart import explained
from ...core.metrics.sheet import Cell
from ...core.metrics.weights import choices
from ..engine import Engine
from .keys import Keys
from .pixels import Fit, Options, Pixels
from .scorer import Scorer, make_ready
from .tasks import Answer, Means, Task, answers, failed

_DIFFERENT = (
    "a worker sees other files, weights or versions than this machine. "
    "Give all the same installation and the same paths."
)
_LOST = "The scheduler was lost. Run the command again; the scores made so far are kept."
_RETRIES = 2  # for a task that a worker could not do; Dask itself repeats those of a dead worker


@contextmanager
def connected(address: str, tell: Callable[[list[str]], None]) -> Iterator[Any]:
    """A Dask client."""
    if not util.find_spec("distributed"):
        remedy = 'In the project\'s folder, run: pip install ".[cluster]"'
        raise PlenoscopeError(f"--scheduler needs Dask. {remedy}")
    from distributed import Client

    try:
        client = Client(address, timeout="10s", set_as_default=False)  # pyright: ignore
    except (OSError, ValueError) as error:
        message = f"No Dask scheduler answers at {address} ({explained(error)})."
        raise PlenoscopeError(f"{message} Check the address that it printed.") from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its errors come back as results
    with client:
        if not client.nthreads():
            tell([f"the scheduler at {address} has no workers yet; scoring waits for them"])
        yield client


class _Order(NamedTuple):
    """All that a worker needs to make the same pixels."""

    token: str
    lineup: Lineup
    options: Options
    backend: str
    fits: dict[int, Fit]
    weights: dict[str, str]


@dataclass(frozen=True)
class Remote:
    client: Any
    lineup: Lineup  # with only the tests that opened

    def answers(self, scorer: Scorer, tasks: list[Task]) -> Iterator[Answer]:
        """As they come."""
        from distributed import as_completed

        if self.client.status != "running":  # Dask would raise an error on any new task
            yield from (answer for task in tasks for answer in failed(task, _LOST))
            return
        options = scorer.options
        order = _Order(
            uuid.uuid4().hex,
            self.lineup.absolute(),
            replace(options, mask=options.mask and Path(options.mask).absolute()),
            scorer.engine.backend if scorer.comparison.splats else "cpu",
            scorer.pixels.fits,
            choices(),
        )
        if any(metric.slow for task in tasks for own in task.wanted.values() for metric in own):
            tasks = [part for task in tasks for part in task.by_test()]
        sent = [_spelled(task, scorer) for task in tasks]
        futures = self.client.map(_work, sent, order=_Sealed(order), pure=False, retries=_RETRIES)
        waiting = {future.key: task for future, task in zip(futures, tasks, strict=True)}
        arrivals = as_completed(futures, loop=self.client.loop)
        del futures  # so that the workers can forget each result once it is here
        for future in arrivals:
            task = waiting.pop(future.key)
            try:
                found = future.result()
            except CancelledError:
                found = failed(task, _LOST)
            except Exception as error:  # also a task that killed its workers
                found = failed(task, f"On the cluster: {explained(error)}")
            yield from found


class _Sealed:
    """Keeps Dask from taking an order apart in search of tasks."""

    def __init__(self, order: _Order) -> None:
        self.order = order


class _Spelled:
    """A task with names for its metrics, and the keys that its scores will be kept under."""

    def __init__(self, task: Task, pairs: dict[int, str | None], metrics: dict[str, Any]) -> None:
        self.view, self.pairs, self.metrics = task.view, pairs, metrics
        self.wanted = {test: [metric.name for metric in own] for test, own in task.wanted.items()}


def _spelled(task: Task, scorer: Scorer) -> _Spelled:
    metrics = {m.name: scorer.metric_keys[m] for own in task.wanted.values() for m in own}
    return _Spelled(task, {t: scorer.keys.pair(t, task.view) for t in task.wanted}, metrics)


_opening = threading.Lock()
_opened: dict[str, tuple[Pixels, Keys, dict[str, str | None]]] = {}  # a worker's current scene


def _work(sent: _Spelled, order: _Sealed) -> list[Answer]:
    from distributed import get_worker

    worker, (token, lineup, options, backend, fits, weights) = get_worker(), order.order
    with _opening:
        if token not in _opened:
            _opened.clear()
            os.environ.update(weights)
            pixels = Pixels(lineup.open(), Engine(backend), options)
            pixels.fits = fits
            _opened[token] = pixels, Keys(pixels, piecemeal=True), {}
        pixels, keys, known = _opened[token]
        faults = {
            name: fault
            for name in sent.metrics
            if (fault := _unready(name, sent, options, keys, known))
        }

    def confirm() -> None:
        same = all(key in (None, keys.pair(test, sent.view)) for test, key in sent.pairs.items())
        if not same:
            raise PlenoscopeError(_DIFFERENT)

    confirm()
    wanted = {t: [METRICS[n] for n in own if n not in faults] for t, own in sent.wanted.items()}
    task = Task(sent.view, wanted)
    threads = worker.state.nthreads
    means = Means(threads, worker.memory_manager.memory_limit)
    found = list(answers(task, pixels, means.share_out(pixels.comparison, [task] * threads)[1]))
    confirm()
    for answer in found:
        for name in faults.keys() & sent.wanted[answer.scores.test]:
            answer.scores.cells[name] = Cell.failure(f"On {worker.address}: {faults[name]}")
    return found


def _unready(
    name: str, sent: _Spelled, options: Options, keys: Keys, known: dict[str, str | None]
) -> str:
    """Why this worker cannot give a metric's score as the client would; or nothing."""
    try:
        if name not in known:
            make_ready(metric := find_metrics([name])[0], options)
            known[name] = keys.metric(metric)
    except PlenoscopeError as error:
        return str(error)
    return "" if known[name] == sent.metrics[name] else _DIFFERENT
