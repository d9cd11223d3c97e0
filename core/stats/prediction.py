"""Which metric predicts people. Intervals and tests here resample the stimuli."""

import itertools
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ..metrics import METRICS
from .correlation import spearman
from .mapping import LEAST_FOR_LOGISTIC, fit_mapping
from .metric_tables import Measure
from .panel import Panel
from .resampling import mean_with_interval, percentiles, quietly
from .votes import ANY, MODES, table

STATISTICS = ("spearman", "kendall", "pearson", "rmse")
_LEAST = 3  # stimuli for a statistic; an interval or a test needs LEAST_FOR_LOGISTIC


class Prediction:
    """All measures are judged on the same stimuli: those that have every value and every score."""

    def __init__(
        self,
        panel: Panel,
        scores: dict[str, np.ndarray],
        values: dict[Measure, np.ndarray],
        kept: np.ndarray,
        resamples: int,
        seed: int,
    ) -> None:
        self._panel, self._kept = panel, kept
        known = np.isfinite([*scores.values(), *values.values()]).all(axis=0)
        self.used = used = np.flatnonzero(panel.tested & known)
        self.scores = {mode: own[used] for mode, own in scores.items()}
        self.values = {m: own[used] for m, own in values.items()} if len(used) >= _LEAST else {}
        self.families = panel.families[used]
        mean = np.mean(list(self.scores.values()), axis=0)
        self.signs = {m: _direction(m[0], x, mean) for m, x in self.values.items()}
        self.mappings: dict[tuple[str, Measure], Callable[[np.ndarray], np.ndarray]] = {
            (mode, measure): fit_mapping(x, y)
            for mode, y in self.scores.items()
            for measure, x in self.values.items()
        }
        # Row 0 takes each stimulus once, and the others are resamples.
        shares = np.full(len(used), 1 / max(1, len(used)))
        drawn = (
            np.random.default_rng(seed).multinomial(len(used), shares, resamples)
            if self.values
            else []
        )
        self._weights = np.vstack([np.ones(len(used)), *drawn])
        self._spearman: dict[tuple[str, Measure], np.ndarray] = {}
        self.metrics = self._judge()

    def _judge(self) -> pd.DataFrame:
        groups, rows = {ANY: np.ones(len(self.used), bool)}, []
        if len(families := sorted(set(self.families.tolist()))) > 1:
            groups |= {family: self.families == family for family in families}
        for (mode, measure), mapping in self.mappings.items():
            x, y, sign = self.values[measure], self.scores[mode], self.signs[measure]
            for family, own in groups.items():
                if own.sum() < _LEAST:
                    continue
                found = _statistics(sign * x[own], mapping(x[own]), y[own], self._weights[:, own])
                wide = own.sum() >= LEAST_FOR_LOGISTIC
                cells = [
                    c for one in found for c in (one[0], *percentiles(one[1:] if wide else one[:0]))
                ]
                close = self._close_pairs(mode, sign * x) if family == ANY else np.nan
                better = "higher" if sign > 0 else "lower"
                rows.append((mode, *measure, family, int(own.sum()), *cells, close, better))
                self._spearman.setdefault((mode, measure), found[0])
        columns = [f"{name}{end}" for name in STATISTICS for end in ("", "_low", "_high")]
        return table(
            ["mode", "metric", "pooling", "family", "stimuli", *columns, "close_pairs", "better"],
            rows,
        )

    def _close_pairs(self, mode: str, x: np.ndarray) -> float:
        """The share that it orders as people did: of Stage II's votes, or else of the closest
        quarter of each scene's pairs."""
        panel, y = self._panel, self.scores[mode]
        if panel.kind == "hybrid":
            place = np.full(len(panel.keys), -1)
            place[self.used] = np.arange(len(x))
            pairs = place[panel.answers[mode][self._kept[panel.answers[mode][:, 0]], 1:]]
            winner, loser = pairs[(pairs >= 0).all(axis=1)].T
        else:
            scenes = np.searchsorted(
                [span.stop for span in panel.spans.values()], self.used, "right"
            )
            winner, loser = np.nonzero((scenes[:, None] == scenes) & (y[:, None] > y + 1e-9))
            gaps = y[winner] - y[loser]
            near = gaps <= np.percentile(gaps, 25) if len(gaps) else []
            winner, loser = winner[near], loser[near]
        return float(np.mean(np.sign(x[winner] - x[loser]) + 1) / 2) if len(winner) else np.nan

    @property
    def leads(self) -> list[Measure]:
        """Each metric once: with its mean, or else its first pooling."""
        ordered = sorted(self.values, key=lambda measure: measure[1] != "mean")
        return list({measure[0]: measure for measure in reversed(ordered)}.values())[::-1]

    def _test(self, first: np.ndarray, second: np.ndarray) -> tuple[float, ...]:
        """The difference of two Spearman correlations, its interval, and its two-sided chance."""
        if len(self.used) < LEAST_FOR_LOGISTIC:
            return first[0] - second[0], np.nan, np.nan, np.nan
        with quietly():
            z = np.arctanh(first.clip(-0.999, 0.999)) - np.arctanh(second.clip(-0.999, 0.999))
            chance = 2 * ndtr(-abs(z[0]) / np.nanstd(z[1:]))
        return (
            first[0] - second[0],
            *percentiles((first - second)[1:]),
            float(np.nan_to_num(chance, nan=1)),
        )

    def tests(self) -> pd.DataFrame:
        """Between all metrics, and between each one's poolings; `p` is Holm's, within a mode."""
        pairs = list(itertools.combinations(self.leads, 2))
        pairs += [
            (m, lead) for lead in self.leads for m in self.values if m[0] == lead[0] and m != lead
        ]
        rows = []
        for mode in self.scores:
            found = [
                (mode, *a, *b, *self._test(self._spearman[mode, a], self._spearman[mode, b]))
                for a, b in pairs
            ]
            chances = _holm(np.array([row[-1] for row in found]))
            rows += [(*row[:-1], chance) for row, chance in zip(found, chances, strict=True)]
        columns = "mode metric_a pooling_a metric_b pooling_b spearman_difference low high p"
        return table(columns.split(), rows)

    def ranks(self) -> pd.DataFrame:
        """Each metric's place in either mode, and the change of its Spearman correlation."""
        rows = []
        if set(MODES) <= set(self.scores) and self.values:
            found = [[self._spearman[mode, measure] for measure in self.leads] for mode in MODES]
            firsts = np.nan_to_num(np.array(found)[:, :, 0], nan=-2).round(9)
            places = 1 + (firsts[:, None, :] > firsts[:, :, None]).sum(axis=2)
            tests = [self._test(after, before) for before, after in zip(*found, strict=True)]
            chances = _holm(np.array([test[-1] for test in tests]))
            rows = [
                (*measure, *places[:, i].tolist(), *tests[i][:-1], chances[i])
                for i, measure in enumerate(self.leads)
            ]
        columns = "metric pooling rank_passive rank_interactive spearman_change low high p"
        return table(columns.split(), rows)

    def residuals(self) -> pd.DataFrame:
        """People's score less the prediction of a mapping that was fitted on coding alone."""
        coded, rows = np.array([is_coding(f) for f in self.families], bool), []
        others = sorted(set(self.families[~coded].tolist())) if coded.sum() >= _LEAST else []
        for mode, measure in self.mappings if others else ():
            x, y = self.values[measure], self.scores[mode]
            misses = y - fit_mapping(x[coded], y[coded])(x)
            beyond = (x < x[coded].min()) | (x > x[coded].max())
            for family in others:
                own = self.families == family
                found = *mean_with_interval(misses[own]), np.sqrt(np.mean(misses[own] ** 2))
                rows.append((mode, *measure, family, own.sum(), *found, beyond[own].sum()))
        columns = "mode metric pooling family stimuli residual low high rmse extrapolated"
        return table(columns.split(), rows)


def _direction(metric: str, x: np.ndarray, scores: np.ndarray) -> int:
    """1 if higher is better. For a metric that is not ours, only the scores can tell."""
    if known := METRICS.get(metric):
        return 1 if known.scale.higher_is_better else -1
    return -1 if spearman(x, scores) < 0 else 1


def is_coding(family: str) -> bool:
    """Whether it is the family that the others are held against."""
    return family.casefold() in ("coding", "coded", "codec", "compression")


def _statistics(
    x: np.ndarray, mapped: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> list[np.ndarray]:
    """STATISTICS, each (B,), of (n,) values that are taken (B, n) times each."""
    orders = [np.sign(v.round(9) - v.round(9)[:, None]).astype(np.float32) for v in (x, y)]
    light = weights.astype(np.float32)

    def correlation(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        a, b = (
            v - (weights * v).sum(1, keepdims=True) / weights.sum(1, keepdims=True) for v in (a, b)
        )
        return (weights * a * b).sum(1) / np.sqrt(
            (weights * a * a).sum(1) * (weights * b * b).sum(1)
        )

    def over_pairs(values: np.ndarray) -> np.ndarray:
        return ((light @ values) * weights).sum(axis=1)

    with quietly():
        ranks = [light @ order for order in orders]  # less their mean, and doubled
        untied = np.sqrt(over_pairs(np.abs(orders[0])) * over_pairs(np.abs(orders[1])))
        rmse = np.sqrt(weights @ (mapped - y) ** 2 / weights.sum(axis=1))
        return [
            correlation(*ranks),
            over_pairs(orders[0] * orders[1]) / untied,
            correlation(mapped, y),
            rmse,
        ]


def _holm(chances: np.ndarray) -> np.ndarray:
    order, adjusted = np.argsort(chances), np.empty(len(chances))
    adjusted[order] = np.maximum.accumulate(chances[order] * np.arange(len(chances), 0, -1))
    return np.minimum(adjusted, 1)
