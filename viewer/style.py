"""What the window and the report share, so that a test or a view looks the same in both."""

import math

import numpy as np

from ..core.metrics import Metric
from ..core.metrics.sheet import ScoreSheet
from ..render.overlay import RAMP, Limits, ramp_index

OUTLINED = 5  # how many of the worst views a view map outlines
UNSCORED = "#484848"
_TESTS = ("#56b4e9", "#e69f00", "#2fbf91", "#cc79a7", "#f0e442", "#a99cf5", "#e8734a", "#c8c8c8")


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def test_colour(test: int) -> str:
    return _TESTS[test % len(_TESTS)]


def heat_colours(values: np.ndarray, limits: Limits) -> list[str]:
    return [
        "#{:02x}{:02x}{:02x}".format(*colour)
        for colour in RAMP[ramp_index(values, limits)].tolist()
    ]


def view_colours(sheet: ScoreSheet, test: int, metric: Metric, limits: Limits) -> list[str]:
    colours, usable = heat_colours(sheet.of(test, metric), limits), sheet.usable(test, metric)
    return [colour if ok else UNSCORED for colour, ok in zip(colours, usable, strict=True)]


def plot_heights(sheet: ScoreSheet, test: int, metric: Metric, limits: Limits) -> np.ndarray:
    """(views,) from 0 at the worst to 1 at the best; NaN where a line should break."""
    best, worst = limits
    heights = np.clip((sheet.of(test, metric) - worst) / (best - worst), 0, 1)
    return np.where(sheet.usable(test, metric), heights, math.nan)


def runs(values: np.ndarray) -> list[np.ndarray]:
    """The indices of each unbroken stretch of finite values."""
    known = np.flatnonzero(np.isfinite(values))
    return np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if len(known) else []
