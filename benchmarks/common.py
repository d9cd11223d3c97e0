"""Timing and printing for the benchmarks. Ratios are only meaningful within one run."""

import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path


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


def row(name: str, *cells: str) -> None:
    print(f"{name:<58}" + "".join(f"{cell:>14}" for cell in cells), flush=True)
