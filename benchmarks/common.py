"""Timing and printing for the benchmarks. Ratios are only meaningful within one run."""

import math
import os
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil


def data(path: str) -> Path:
    if "PLENOSCOPE_TEST_DATA" not in os.environ:
        sys.exit("Set PLENOSCOPE_TEST_DATA to the test data's folder; see docs/development.md.")
    return Path(os.environ["PLENOSCOPE_TEST_DATA"]) / path


def median_seconds(job: Callable[[], object], repeats: int) -> float:
    """After one run that is not counted."""
    job()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


class Cost(NamedTuple):
    seconds: float
    memory: float = math.nan  # the peak, GB

    def __truediv__(self, count: float) -> Cost:
        return Cost(self.seconds / count, self.memory)


@contextmanager
def watching(watched: psutil.Process) -> Iterator[list[float]]:
    """Its last item is the peak GB so far, of a process and its children together."""
    peak, ended = [0.0], threading.Event()

    def watch() -> None:
        while True:
            with suppress(psutil.Error):
                now = sum(p.memory_info().rss for p in (watched, *watched.children()))
                peak[0] = max(peak[0], now / 1e9)
            if ended.wait(0.25):
                return

    (thread := threading.Thread(target=watch)).start()
    try:
        yield peak
    finally:
        ended.set()
        thread.join()


def cost(job: Callable[[], object], repeats: int) -> Cost:
    """In this process, whose memory includes the inputs."""
    with watching(psutil.Process()) as peak:
        return Cost(median_seconds(job, repeats), peak[0])


def process(*arguments: object, **variables: object) -> Cost:
    """Of a new Python."""
    command = [sys.executable, "-W", "ignore", *map(str, arguments)]
    environment, started = (
        os.environ | {k: str(v) for k, v in variables.items()},
        time.perf_counter(),
    )
    with (
        psutil.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=environment
        ) as run,
        watching(run) as peak,
    ):
        said = run.communicate()[1]
        seconds = time.perf_counter() - started
    assert run.returncode == 0, (command, said.decode()[-2000:])
    return Cost(seconds, peak[0])


def command(*arguments: object, **variables: object) -> Cost:
    return process("-m", "plenoscope.viewer.cli", *arguments, **variables)


def line(job: str, ours: Cost, baseline: str, theirs: float) -> None:
    """A row of the suite's table. The ratio is the baseline's time over ours."""

    def shown(seconds: float) -> str:
        return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"

    ratio, memory = theirs / ours.seconds, "" if math.isnan(ours.memory) else f"{ours.memory:.2f}"
    cells = (
        job,
        shown(ours.seconds),
        memory,
        baseline,
        shown(theirs),
        f"{ratio:.{0 if ratio > 20 else 2}f}",
    )
    print("|", " | ".join(cells), "|", flush=True)


def row(name: str, *cells: str) -> None:
    print(f"{name:<58}" + "".join(f"{cell:>14}" for cell in cells), flush=True)
