"""Timing and printing for the benchmarks. Ratios are only meaningful within one run."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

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


def process(*arguments: object) -> tuple[float, float]:
    """Seconds, and the peak GB of it and its children together."""
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-W", "ignore", *map(str, arguments)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            try:
                peak = max(peak, sum(p.memory_info().rss for p in (run, *run.children())))
            except psutil.Error:
                continue
            time.sleep(0.03)
    assert run.returncode == 0, command
    return time.perf_counter() - started, peak / 1e9


def row(name: str, *cells: str) -> None:
    print(f"{name:<58}" + "".join(f"{cell:>14}" for cell in cells), flush=True)
