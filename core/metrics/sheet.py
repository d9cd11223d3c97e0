"""The scores of every test at every view, which may still be coming in."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .metric import EMPTY_MASK, Metric
from .pooling import MEAN, VIDEO, Pooling

_DARK_ON_GRID = 0.25  # of the median view's level
_DARK_ALONE = 0.5 / 255  # of white
SPLITS = ("held-out", "training")
_BLANK = {EMPTY_MASK: "masked away"}


class Cell(NamedTuple):
    value: float  # NaN if there is none
    note: str = ""  # why there is none
    failed: bool = False  # something went wrong, so another try may give one

    @classmethod
    def failure(cls, message: str) -> Cell:
        return cls(math.nan, message, failed=True)


class ViewScores(NamedTuple):
    """Of one test."""

    view: int
    test: int
    level: float  # the reference's mean sample, with white at 1; NaN if it is not known
    identical: bool
    cells: dict[str, Cell]  # by the metrics' names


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
        self.videos: dict[tuple[int, str], tuple[Cell, int]] = {}  # with their lengths
        self.splits: dict[int, np.ndarray] = {}  # by test, (views,) "training" or "held-out"
        # By test and metric, the views that have no value.
        self._blanks: dict[tuple[int, str], dict[int, Cell]] = defaultdict(dict)
        self._on_grid = on_grid
        self._black: np.ndarray | None = None

    def record(self, scores: ViewScores) -> None:
        view, test, level, identical, cells = scores
        for i, metric in enumerate(self.metrics):
            cell, blanks = cells[metric.name], self._blanks[test, metric.name]
            self.values[test, i, view] = cell.value
            blanks.pop(view, None)
            if math.isnan(cell.value):
                blanks[view] = cell
        self.identical[test, view], self.scored[test, view] = identical, True
        if not math.isnan(level):
            self.levels[view], self._black = level, None

    def reopen_failed(self) -> None:
        """Marks the views that failed as still to be scored."""
        for (test, _), blanks in self._blanks.items():
            for view in [view for view, cell in blanks.items() if cell.failed]:
                self.scored[test, view] = False
                del blanks[view]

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

    def has(self, test: int, metric: Metric, pooling: Pooling) -> bool:
        if pooling.split:
            return pooling.split in self.splits.get(test, ())
        return pooling != VIDEO or (test, metric.name) in self.videos

    def pooled(self, test: int, metric: Metric, pooling: Pooling = MEAN) -> tuple[float, int]:
        """The score and the number of views behind it. If a view failed, the rest give none."""
        if pooling.kind == VIDEO.kind:
            own = None if pooling.split else self.videos.get((test, metric.name))
            cell, length = own or (Cell(math.nan), 0)
            return cell.value, 0 if math.isnan(cell.value) else length
        if any(cell.failed for cell in self._blank(test, metric)):
            return math.nan, 0
        usable = self.usable(test, metric)
        if pooling.split:
            usable &= self.splits.get(test, np.array("")) == pooling.split
        faultless = self._faultless(test, metric)[usable]
        return pooling(metric.scale, self.of(test, metric)[usable], faultless)

    def worst(self, test: int, metric: Metric) -> list[int]:
        """Views from the worst on, without the black ones and those with no fault."""
        views = np.flatnonzero(self.usable(test, metric) & ~self._faultless(test, metric))
        distortion = metric.scale.to_distortion(self.of(test, metric)[views])
        return views[np.argsort(-distortion, kind="stable")].tolist()

    def note(self, test: int, metric: Metric, view: int) -> str:
        if self.black[view]:
            return "black"
        if cell := self._blanks[test, metric.name].get(view):
            return _explained(cell)
        return "identical" if self.identical[test, view] else ""

    def exceptions(self, test: int, metric: Metric, pooling: Pooling = MEAN) -> str:
        """How many views are black, identical or without a value, in words."""
        if pooling == VIDEO:
            black = int(self.black.sum())
            played = f"the {black} black views are played too" * bool(black)
            return _explained(self.videos[test, metric.name][0]) or played
        counts = Counter(black=int(self.black.sum()))
        counts.update(
            "failed" if cell.failed else _BLANK.get(cell.note, f"with no value ({cell.note})")
            for cell in self._blank(test, metric)
        )
        counts["identical"] = int((self._faultless(test, metric) & self.usable(test, metric)).sum())
        return ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)

    @property
    def has_failures(self) -> bool:
        return any(cell.failed for blanks in self._blanks.values() for cell in blanks.values())

    def failures(self, test: int) -> dict[str, list[str]]:
        """Each metric's messages, one for each view or video that failed."""
        found = {}
        for metric in self.metrics:
            cells = [cell for _, cell in sorted(self._blanks[test, metric.name].items())]
            cells += self.videos.get((test, metric.name), ())[:1]
            found[metric.name] = [cell.note for cell in cells if cell.failed]
        return {name: messages for name, messages in found.items() if messages}

    def _blank(self, test: int, metric: Metric) -> list[Cell]:
        blanks = self._blanks[test, metric.name].items()
        return [cell for view, cell in sorted(blanks) if not self.black[view]]

    def _faultless(self, test: int, metric: Metric) -> np.ndarray:
        """A metric with no reference may well find fault with a perfect copy."""
        return self.identical[test] & metric.needs.reference


def _explained(cell: Cell) -> str:
    return f"failed: {cell.note}" if cell.failed else cell.note
