"""Intervals, from resampling whole observers within labs."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from .panel import Panel

_MOST_MISSING = 0.05  # the share of resamples that may have no value


class Estimate(NamedTuple):
    value: np.ndarray  # (...)
    replicates: np.ndarray  # (B, ...)


@contextmanager
def quietly() -> Iterator[None]:
    """For statistics of nothing or of constants, whose NaN is the answer."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", RuntimeWarning)
        yield


class Resampling:
    """An observer who did both modes is drawn with both, so the modes stay paired."""

    def __init__(self, panel: Panel, kept: np.ndarray, count: int, seed: int) -> None:
        self.kept = kept
        labs = np.unique(panel.labs, return_inverse=True)[1]
        kinds = np.column_stack([labs, *map(panel.took, panel.modes)])
        strata = np.unique(kinds, axis=0, return_inverse=True)[1].ravel()
        # Alone in a lab, an observer would be drawn every time, and seem to add no noise.
        sizes = np.bincount(strata[kept], minlength=strata.max() + 1)
        for lone in np.flatnonzero(kept & (sizes[strata] == 1)):
            alike = np.flatnonzero(kept & (kinds[:, 1:] == kinds[lone, 1:]).all(axis=1))
            hosts = strata[alike[alike != lone] if len(alike) > 1 else np.flatnonzero(kept)]
            strata[lone] = np.bincount(hosts).argmax()
        self.strata = [np.flatnonzero(kept & (strata == s)) for s in np.unique(strata[kept])]
        rng, self.weights = np.random.default_rng(seed), np.zeros((count, len(kept)))
        for members in self.strata:
            shares = np.full(len(members), 1 / len(members))
            self.weights[:, members] = rng.multinomial(len(members), shares, count)
        self.scores = {
            mode: Estimate(panel.score(mode, kept), panel.scores(mode, self.weights))
            for mode in panel.modes
        }

    def error(self, replicates: np.ndarray, took: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The standard error and its degrees of freedom; `took` is (O, ...) bool, who had a say.

        The replicates' deviation is too small by one mean, and by each other lab's as far as
        its observers had a say.
        """
        counts = np.array([took[members].sum(axis=0) for members in self.strata])
        total, shares = counts.sum(axis=0), (counts.T / [len(one) for one in self.strata]).T
        with quietly():
            freedom = (total - 1 - (shares * (1 - counts / total)).sum(axis=0)).round(9)
            error = np.nanstd(replicates, axis=0, ddof=1) * np.sqrt(total / freedom)
        sound = (freedom >= 2) & (np.isnan(replicates).mean(axis=0) <= _MOST_MISSING)
        return np.where(sound, error, np.nan), np.fmax(freedom, 1)

    def interval(
        self, estimate: Estimate, took: np.ndarray, alpha: float = 0.05
    ) -> tuple[np.ndarray, np.ndarray]:
        """Student's; NaN with too few observers."""
        error, freedom = self.error(estimate.replicates, took)
        reach = error * stdtrit(freedom, 1 - alpha / 2)
        return estimate.value - reach, estimate.value + reach

    def chance_below_zero(self, estimate: Estimate, took: np.ndarray) -> np.ndarray:
        error, freedom = self.error(estimate.replicates, took)
        with quietly():
            return stdtr(freedom, -estimate.value / error)


def percentiles(replicates: np.ndarray) -> list[float]:
    """The 95% interval of a bounded statistic, such as a correlation."""
    known = replicates[np.isfinite(replicates)]
    return np.percentile(known, [2.5, 97.5]).tolist() if len(known) else [np.nan, np.nan]


def mean_with_interval(values: np.ndarray) -> tuple[float, float, float]:
    """Of (n,) independent values, with Student's 95% interval; that is NaN for a single one."""
    with quietly():
        reach = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return values.mean(), values.mean() - reach, values.mean() + reach
