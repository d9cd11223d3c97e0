"""The scores of every test at every view, which may still be coming in."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .metric import Metric
from .pooling import MEAN, Pooling

_DARK_ON_GRID = 0.25  # of the median view's level
_DARK_ALONE = 0.5 / 255  # of white


class ViewScores(NamedTuple):
    view: int
    tests: list[int]
    level: float  # the reference's mean sample, with white at 1
    values: np.ndarray  # (tests, metrics)
    identical: np.ndarray  # (tests,) bool


def black_views(levels: np.ndarray, on_grid: bool) -> np.ndarray:
    """(N,) bool, from the reference's levels. Only a light field's views should all look alike."""
    known = levels[np.isfinite(levels)]
    if on_grid and len(known):
        return levels <= _DARK_ON_GRID * np.median(known)
    return levels < _DARK_ALONE


class ScoreSheet:
    def __init__(self, tests: int, views: int, metrics: Sequence[Metric], on_grid: bool) -> None:
        self.metrics = list(metrics)
        self.values = np.full((tests, len(metrics), views), np.nan)
        self.identical = np.zeros((tests, views), bool)
        self.scored = np.zeros((tests, views), bool)
        self.levels = np.full(views, np.nan)
        self._on_grid = on_grid
        self._black: np.ndarray | None = None

    def record(self, scores: ViewScores) -> None:
        self.values[scores.tests, :, scores.view] = scores.values
        self.identical[scores.tests, scores.view] = scores.identical
        self.scored[scores.tests, scores.view] = True
        self.levels[scores.view] = scores.level
        self._black = None

    @property
    def black(self) -> np.ndarray:
        """(views,) bool. Only the reference decides: a test that turns black is at fault."""
        if self._black is None:
            self._black = black_views(self.levels, self._on_grid)
        return self._black

    def of(self, test: int, metric: Metric) -> np.ndarray:
        """(views,) scores; NaN where there is none."""
        return self.values[test, self.metrics.index(metric)]

    def usable(self, test: int, metric: Metric) -> np.ndarray:
        """(views,) bool: the views that count."""
        return np.isfinite(self.of(test, metric)) & ~self.black

    def spread(self, metric: Metric, test: int | None = None) -> tuple[float, float] | None:
        """The best and the worst true score, of one test or of all."""
        tests = range(len(self.values)) if test is None else [test]
        true = ~(self.identical & metric.scale.unbounded)
        values = np.concatenate(
            [self.of(t, metric)[self.usable(t, metric) & true[t]] for t in tests]
        )
        if not len(values):
            return None
        distortion = metric.scale.to_distortion(values)
        best, worst = values[distortion.argmin()], values[distortion.argmax()]
        least = (metric.scale.worst - metric.scale.best) * 1e-3
        return float(best), float(worst if abs(worst - best) > abs(least) else best + least)

    def pooled(self, test: int, metric: Metric, pooling: Pooling = MEAN) -> tuple[float, int]:
        usable = self.usable(test, metric)
        return pooling(metric.scale, self.of(test, metric)[usable], self.identical[test, usable])

    def worst(self, test: int, metric: Metric) -> list[int]:
        """Views from the worst on, without the black ones and those with no fault."""
        views = np.flatnonzero(self.usable(test, metric) & ~self.identical[test])
        distortion = metric.scale.to_distortion(self.of(test, metric)[views])
        return views[np.argsort(-distortion, kind="stable")].tolist()

    def note(self, test: int, metric: Metric, view: int) -> str:
        if self.black[view]:
            return "black"
        if self.scored[test, view] and np.isnan(self.of(test, metric)[view]):
            return "empty mask"
        return "identical" if self.identical[test, view] else ""

    def exceptions(self, test: int, metric: Metric) -> str:
        """How many views are black, identical or masked away, in words."""
        usable = self.usable(test, metric)
        counts = {
            "black": self.black.sum(),
            "masked away": (self.scored[test] & ~usable & ~self.black).sum(),
            "identical": (self.identical[test] & usable).sum(),
        }
        return ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)
