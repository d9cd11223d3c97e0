"""One piece of scoring work. The same code does it here and on a cluster's workers."""

import math
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from ...core.camera import Camera
from ...core.comparison import Comparison
from ...core.errors import PlenoscopeError
from ...core.frame import Frame
from ...core.image import Image
from ...core.metrics import Metric, Score
from ...core.metrics.apart import HELPERS, CancelledError, Terms, explained, portable
from ...core.metrics.sheet import Cell, ViewScores
from ...core.parallel import CORES
from .pixels import Pixels

CLIP = -1  # in place of a view: all of them, played as a video

_HELPER = 1 << 30  # bytes that a helper process takes before it has any work
_CLIP = 300  # further bytes a pixel, for the frames that a video metric remembers


class Task(NamedTuple):
    view: int
    wanted: dict[int, list[Metric]]  # by test

    def by_test(self) -> list[Task]:
        return [self._replace(wanted={test: own}) for test, own in self.wanted.items()]


class Answer(NamedTuple):
    scores: ViewScores
    maps: dict[str, np.ndarray]  # of the slow metrics, by name


@dataclass(frozen=True)
class Means:
    """What scoring may use of a machine."""

    cores: int = CORES
    memory: int | None = None  # bytes; by default half of the machine's
    processes: int | None = None  # the most that run slow metrics; by default one a core

    def share_out(self, comparison: Comparison, tasks: Sequence[Task]) -> tuple[int, Terms]:
        """How many tasks go on at once, and the terms of their slow metrics."""
        metrics = {metric for task in tasks for own in task.wanted.values() for metric in own}
        area = max(math.prod(comparison.size(max(task.view, 0))) for task in tasks)
        each = area * (
            max((m.needs.memory for m in metrics), default=1) + _CLIP * (tasks[0].view == CLIP)
        )
        slow = any(metric.slow for metric in metrics)
        room = (self.memory or _machine_memory() // 2) // (each + _HELPER * slow)
        most = self.cores
        if slow:  # one process keeps a GPU busy, and several would run it out of memory
            most = self.processes or (1 if shutil.which("nvidia-smi") else most)
        count = max(1, min(room, most, len(tasks)))
        return count + slow, Terms(count, max(1, self.cores // count))


def _machine_memory() -> int:
    """A container may have less than its host."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_bytes()))
    return min(limits)


def measured(
    metric: Metric,
    pixels: Pixels,
    pictures: tuple[Image | None, Image, np.ndarray | None],  # reference, test and mask
    source: tuple[int, Camera | None, Frame],  # which test that is, from where, and as drawn
    terms: Terms,
) -> Score:
    def apart(call: Callable[[], Score]) -> Score:
        return HELPERS.run(partial(portable, call), terms)

    (test, camera, frame), evidence = source, None
    if metric.needs.photos and camera:
        evidence = pixels.witnesses.evidence(metric.needs, test, camera, frame)
    return metric(*pictures, pixels.options.display, *[apart] * metric.slow, evidence=evidence)


def answers(task: Task, pixels: Pixels, terms: Terms) -> Iterator[Answer]:
    """One for each test. Every picture is made once, for all the metrics."""
    view, comparison = task.view, pixels.comparison
    if view == CLIP:
        for test, metrics in task.wanted.items():
            cells = {m.name: _cell(partial(_watched, m, pixels, test, terms))[0] for m in metrics}
            yield Answer(ViewScores(view, test, math.nan, False, cells), {})
        return
    try:
        reference, mask = pixels.reference(view), pixels.mask(view)
    except PlenoscopeError as error:
        yield from failed(task, str(error))
        return
    for test, metrics in task.wanted.items():
        if terms.dropped():
            raise CancelledError
        try:
            frame = pixels.frame(comparison.tests[test], view, keep=False)
            image = pixels.prepared(test, frame, reference, mask)
        except PlenoscopeError as error:
            level = reference.level() if reference else math.nan
            yield from failed(Task(view, {test: metrics}), str(error), level)
            continue
        cells, maps = {}, {}
        source = test, comparison.cameras[view] if comparison.has_photos else None, frame
        for metric in metrics:
            measure = partial(measured, metric, pixels, (reference, image, mask), source, terms)
            cells[metric.name], score = _cell(measure)
            if metric.slow and score and score.distortion is not None:
                maps[metric.name] = score.distortion
        yield Answer(ViewScores(view, test, *facts_of(reference, image, mask), cells), maps)


def facts_of(reference: Image | None, test: Image, mask: np.ndarray | None) -> tuple[float, bool]:
    """The reference's level, and whether the test equals it."""
    return (reference.level(), test.equals(reference, mask)) if reference else (math.nan, False)


def failed(task: Task, message: str, level: float = math.nan) -> Iterator[Answer]:
    for test, metrics in task.wanted.items():
        cells = {metric.name: Cell.failure(message) for metric in metrics}
        yield Answer(ViewScores(task.view, test, level, False, cells), {})


def _watched(metric: Metric, pixels: Pixels, test: int, terms: Terms) -> Score:
    playback = pixels.comparison.playback
    assert metric.video and playback
    if reason := metric.needs.too_small(playback.size or pixels.comparison.size(playback.views[0])):
        return Score.empty(reason)
    video = metric.bound(metric.video, pixels.options.display)
    call = partial(video, count=len(playback.views), rate=playback.rate)
    if not metric.slow:
        return call(pixels.clip(test))
    return HELPERS.run(partial(portable, call), terms, partial(pixels.clip, test))


def _cell(measure: Callable[[], Score]) -> tuple[Cell, Score | None]:
    try:
        score = measure()
    except CancelledError:
        raise
    except Exception as error:  # a plug-in may raise anything, and the other metrics go on
        return Cell.failure(explained(error)), None
    return Cell(score.value, score.note), score
