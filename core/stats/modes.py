"""Passive against interactive viewing."""

import itertools

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from .correlation import pearson, spearman
from .panel import Panel
from .resampling import Estimate, Resampling, percentiles, quietly
from .votes import ANY, MODES, table

SHIFTS = "family shift low high shift_adjusted adjusted_low adjusted_high stimuli".split()  # noqa: SIM905
SWAPS = "scene better_passive better_interactive gap_passive gap_interactive p".split()  # noqa: SIM905
_PLACES = 6  # of a difference of scores; beyond them lies only the fit's rounding error
_LEAST_SPARE = 6  # stimuli beyond one a family, for the scale to be measured within families


class ModeComparison:
    def __init__(self, panel: Panel, resampling: Resampling) -> None:
        self._panel, self._resampling = panel, resampling
        # (1 + B, S) for each mode: row 0 is the estimate, and the others are its replicates.
        self._scores = before, after = [np.vstack(resampling.scores[mode]) for mode in MODES]
        self.shared = panel.tested & np.isfinite(before[0]) & np.isfinite(after[0])
        self._families = panel.families[self.shared]
        self._rows = [rows[:, self.shared] for rows in self._scores]
        self._centre(loose := set().union(*map(panel.unanchored, MODES)))
        self.is_relative = bool(loose)  # whether some scenes' shifts are against their own mean
        with quietly():
            self._stretch = self._change_of_scale()
        self.shifts = self._shifts()

    def _centre(self, scenes: set[str]) -> None:
        """Without a reference in both modes, their zeros must at least be of the same stimuli."""
        names = np.array([scene for scene, _ in self._panel.keys])[self.shared]
        for rows, scene in itertools.product(self._rows, scenes & set(names)):
            rows[:, names == scene] -= rows[:, names == scene].mean(axis=1, keepdims=True)

    def _witnesses(self, family: str) -> np.ndarray:
        """(O,) bool: who saw it in the mode with fewer of them, whose noise is least known."""
        own = self.shared & (self._panel.families == family)
        seen = (self._panel.seen[mode][:, own].any(axis=1) for mode in MODES)
        return min((self._resampling.kept & took for took in seen), key=np.count_nonzero)

    @property
    def stretch(self) -> tuple[float, float, float]:
        """How many times wider the interactive scale is, with its interval."""
        low, high = percentiles(self._stretch[1:]) if self.can_tell else (np.nan, np.nan)
        return float(self._stretch[0]), low, high

    @property
    def can_tell(self) -> bool:
        """Whether the votes are enough to put an interval on any stimulus's shift."""
        before, after = self._rows
        return any(
            np.isfinite(self._interval((after - before)[:, self._families == family], family)).any()
            for family in set(self._families)
        )

    def _interval(self, shifts: np.ndarray, family: str, alpha: float = 0.05) -> np.ndarray:
        """(2, ...) for (1 + B, ...) rows. Resamples that all agree say nothing of the noise."""
        low, high = self._resampling.interval(_estimate(shifts), self._witnesses(family), alpha)
        return np.where(high - low > 10.0**-_PLACES, (low, high), np.nan)

    def _change_of_scale(self) -> np.ndarray:
        """The ratio of the scales' deviations, less their noise.

        A regression's slope would shrink with the noise, and fake a shift of the poorest family.
        It is measured within families, so that their shifts do not pass for it.
        """
        groups = self._families
        if len(groups) - len(set(groups)) < _LEAST_SPARE:
            groups = np.zeros(len(groups))
        variances = []
        for rows in self._rows:
            centred = rows.copy()
            for group in set(groups):
                centred[:, groups == group] -= np.nanmean(
                    rows[:, groups == group], 1, keepdims=True
                )
            variance, noise = np.nanmean(centred**2, 1), np.nanmean(np.nanvar(centred[1:], axis=0))
            variances.append(np.maximum(variance - noise, variance / 4))
        return np.sqrt(variances[1] / variances[0])

    def _shifts(self) -> pd.DataFrame:
        """The intervals hold for all families and both kinds of shift at once (Bonferroni)."""
        before, after = self._rows
        families, rows = sorted(set(self._families.tolist())), []
        alpha = 0.05 / (2 * len(families) if len(families) > 1 else 1)
        with quietly():
            adjusted = after - self._stretch[:, None] * before
            adjusted -= np.nanmean(adjusted, axis=1, keepdims=True)
            for family in families:
                row, own = [family], self._families == family
                plain = (after - before) * (np.nan if self.is_relative and not families[1:] else 1)
                for gaps in (plain, adjusted if families[1:] else adjusted * np.nan):
                    means = np.nanmean(gaps[:, own], axis=1)
                    row += [_estimate(means).value, *self._interval(means, family, alpha)]
                rows.append((*row, int(own.sum())))
        return table(SHIFTS, rows)

    def agreement(self, halves: pd.DataFrame) -> pd.DataFrame:
        """`ceiling` is the correlation that equal true scores would give with this much noise."""
        before, after = self._rows
        ceiling = np.sqrt(
            halves.set_index("mode").loc[list(MODES), "reliability"].prod(skipna=False)
        )
        found = (float(how(before[0], after[0])) for how in (pearson, spearman))
        columns = "stimuli pearson spearman ceiling stretch stretch_low stretch_high"
        return table(columns.split(), [(before.shape[1], *found, ceiling, *self.stretch)])

    def swaps(self) -> pd.DataFrame:
        """Pairs in a significant and opposite order in the two modes; 5% false discoveries."""
        panel, found = self._panel, []
        for scene, span in panel.spans.items():
            members = span.start + np.flatnonzero(self.shared[span])
            for place, a in enumerate(members[:-1]):
                others, below, gaps = members[place + 1 :], [], []
                for mode, rows in zip(MODES, self._scores, strict=True):
                    gap = _estimate(rows[:, [a]] - rows[:, others])
                    took = panel.seen[mode][:, [a]] | panel.seen[mode][:, others]
                    below.append(self._resampling.chance_below_zero(gap, took))
                    gaps.append(gap.value)
                one_way = np.maximum(below[0], 1 - below[1])
                chances = np.nan_to_num(
                    2 * np.minimum(one_way, np.maximum(1 - below[0], below[1])), nan=1
                )
                for b, first, second, chance in zip(others, *gaps, chances.clip(0, 1), strict=True):
                    names = [panel.keys[i][1] for i in ((a, b) if first > 0 else (b, a))]
                    found.append((scene, *names, abs(first), abs(second), chance))
        frame = table(SWAPS, found)
        frame["p"] = false_discovery_control(frame["p"]) if found else []
        return frame.loc[frame["p"] < 0.05].sort_values("p")


def _estimate(differences: np.ndarray) -> Estimate:
    """From (1 + B, ...) rows. Rounded, or equal scores could differ significantly, by 1e-16."""
    rows = differences.round(_PLACES) + 0.0  # no negative zero
    return Estimate(rows[0], rows[1:])


def claims(shifts: pd.DataFrame, adjusted: bool = False) -> dict[str, float]:
    """The families whose interval leaves out 0, with their shifts."""
    value, low, high = SHIFTS[4:7] if adjusted else SHIFTS[1:4]
    sure = shifts.loc[(shifts[low] > 0) | (shifts[high] < 0)]
    return dict(zip(sure["family"], sure[value], strict=True))


def finding(shifts: pd.DataFrame, unit: str, relative: bool) -> str:
    """One plain sentence."""
    plain, adjusted = claims(shifts), claims(shifts, adjusted=True)
    if relative and len(shifts) == 1:
        return "With no reference and one family, no shift between the modes can be measured."
    if shifts.empty or bool(shifts["low"].isna().all()):
        return "There are too few votes to tell whether passive and interactive viewing differ."
    if not (plain or adjusted):
        most = np.nanmax(shifts[["low", "high"]].abs().to_numpy(float))
        return (
            "The data cannot tell passive from interactive viewing: no family shifts reliably, "
            f"and a shift of up to {most:.2f} {unit} remains possible."
        )
    parts = [
        f"{'the' if family == ANY else family} stimuli score {abs(shift):.2f} {unit} "
        + ("higher" if shift > 0 else "lower")
        for family, shift in (plain or adjusted).items()
    ]
    if not plain:
        ending = " than an overall change of scale would give"
    elif len(shifts) == 1:
        ending = ""
    elif adjusted:
        ending = ", and the families shift differently even after an overall change of scale"
    else:
        ending = ", which an overall change of scale may explain"
    listed = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    against = " and against each scene's mean" * relative
    return f"Under interactive viewing{against}, {listed}{ending}."
