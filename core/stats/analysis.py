"""The whole analysis of a set of votes. Each table is made when it is first asked for."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from . import modes, reliability
from .correlation import spearman
from .metric_tables import MetricValues, read_metrics
from .modes import ModeComparison
from .panel import Panel
from .prediction import Prediction
from .rate import bd_rates
from .resampling import Resampling, quietly
from .screening import Rules, Screening, parse_rules, rules_text, usable_rules
from .votes import MODES, Votes, table

_OTHER_THRESHOLDS = {"spearman": (0.5, 0.6, 0.7, 0.8), "likelihood": (-4, -3, -2), "bt500": (0.05,)}
_QUICK = 200  # resamples for each other screening


class Analysis:
    def __init__(
        self,
        votes: Votes,
        metrics: Iterable[Path | str] = (),
        reference: str | None = None,
        screen: str | None = None,
        prior: bool = True,
        resamples: int = 1000,
        seed: int = 0,
    ) -> None:
        self.votes, self.resamples, self.seed = votes, resamples, seed
        self.panel = panel = Panel(votes, reference, prior)
        self.notes = list(votes.notes)
        self.screening, self.rules = Screening(panel), parse_rules(screen, panel)
        if not self._leaves_enough(self.rules):
            text = rules_text(self.rules)
            self.notes.append(
                f"The screening {text} would leave too few observers, so none is used."
            )
            self.rules = {}
        self.kept = self.screening.kept(self.rules)
        files = list(metrics)
        self.metric_values = read_metrics(files, panel.keys) if files else MetricValues()
        names = [name for name, kept in zip(panel.observers, self.kept, strict=True) if kept]
        self.dwell = votes.dwell.loc[votes.dwell["observer"].isin(names)]
        self.metric_values.add_dwell(self.dwell, panel.keys)
        self.metric_values.drop_sparse(panel.tested)
        self.notes += self.metric_values.notes

    def _leaves_enough(self, rules: Rules) -> bool:
        kept, took = self.screening.kept(rules), map(self.panel.took, self.panel.modes)
        return all((kept & own).sum() >= min(3, own.sum()) for own in took)

    @cached_property
    def resampling(self) -> Resampling:
        return Resampling(self.panel, self.kept, self.resamples, self.seed)

    @cached_property
    def scores(self) -> pd.DataFrame:
        panel, frames = self.panel, []
        for mode, estimate in self.resampling.scores.items():
            seen, everyone = panel.seen[mode], np.ones_like(self.kept)
            low, high = self.resampling.interval(estimate, seen)
            counts, notes = seen[self.kept].sum(axis=0), panel.doubts(mode, self.kept)
            anchor = ~panel.tested & (panel.unit == "JOD") & (estimate.value == 0)
            low[anchor] = high[anchor] = 0
            for i in np.flatnonzero(~anchor & np.isfinite(estimate.value)):
                if np.isnan(low[i]):
                    gaps = counts[i] > 4 and np.isnan(estimate.replicates[:, i]).any()
                    cause = "many resamples give it no score" if gaps else "too few observers"
                    notes[i] = "; ".join(filter(None, [notes[i], f"no interval: {cause}"]))
                elif high[i] - low[i] < 1e-9 and not notes[i]:
                    notes[i] = "all observers agree, so the interval has no width"
            frame = table(["scene", "stimulus"], panel.keys).assign(
                mode=mode,
                score=estimate.value,
                low=low,
                high=high,
                unit=panel.unit,
                family=panel.families,
                bpp=[self.votes.bpp.get(key, np.nan) for key in panel.keys],
                observers=counts,
                unscreened=estimate.value if self.kept.all() else panel.score(mode, everyone),
                note=np.where(counts, notes, "only rejected observers saw it"),
            )
            frames.append(frame[seen.any(axis=0)])
        return pd.concat(frames, ignore_index=True)

    @cached_property
    def observers(self) -> pd.DataFrame:
        return self.screening.table(self.rules)

    @cached_property
    def halves(self) -> pd.DataFrame:
        return reliability.split_halves(self.panel, self.kept, self.seed)

    @cached_property
    def labs(self) -> pd.DataFrame:
        return reliability.between_labs(self.panel, self.kept, self.seed)

    @cached_property
    def stage_two(self) -> pd.DataFrame:
        return reliability.worth_of_stage_two(self.panel, self.kept)

    @cached_property
    def comparison(self) -> ModeComparison | None:
        return ModeComparison(self.panel, self.resampling) if self.has_both_modes else None

    @property
    def has_both_modes(self) -> bool:
        return set(MODES) <= set(self.panel.modes)

    @property
    def modes(self) -> pd.DataFrame:
        return self.comparison.shifts if self.comparison else table(modes.SHIFTS)

    @property
    def finding(self) -> str:
        """On passive against interactive viewing; empty without both."""
        if not (comparison := self.comparison):
            return ""
        return modes.finding(comparison.shifts, self.panel.unit, comparison.is_relative)

    @cached_property
    def prediction(self) -> Prediction:
        scores = {mode: estimate.value for mode, estimate in self.resampling.scores.items()}
        values = self.metric_values.pooled
        return Prediction(self.panel, scores, values, self.kept, self.resamples, self.seed)

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """How the conclusions move without screening, and with other rules and thresholds."""
        choices = [self.rules, {}]
        for name in usable_rules(self.panel):
            base = self.rules if name in self.rules else {}
            choices += [base | {name: float(value)} for value in _OTHER_THRESHOLDS[name]]
        known: dict[bytes, tuple] = {}
        rows = {}
        for rules in filter(self._leaves_enough, choices):
            kept = self.screening.kept(rules)
            if kept.tobytes() not in known:
                known[kept.tobytes()] = self._conclusions(kept)
            rows[rules_text(rules)] = (rules_text(rules), int(kept.sum()), *known[kept.tobytes()])
        columns = (
            "screening observers spearman_with_chosen largest_change shifted_families best_metric"
        )
        return table(columns.split(), list(rows.values()))

    def _conclusions(self, kept: np.ndarray) -> tuple[float, float, str, str]:
        panel, chosen = self.panel, self.resampling
        count = min(_QUICK, self.resamples) if self.has_both_modes else 2
        other = chosen if (kept == self.kept).all() else Resampling(panel, kept, count, self.seed)
        ours, theirs = (
            np.array([e.value[panel.tested] for e in r.scores.values()]) for r in (chosen, other)
        )
        shifted, best = "", ""
        if self.has_both_modes:
            comparison = ModeComparison(panel, other)
            claims = modes.claims(comparison.shifts).items()
            shifted = ", ".join(f"{family} {shift:+.2f}" for family, shift in claims)
            shifted = shifted or ("none" if comparison.can_tell else "too few votes")
        if values := self.prediction.values:
            scores = np.array([e.value[self.prediction.used] for e in other.scores.values()])
            signed = {m: self.prediction.signs[m] * x for m, x in values.items()}
            fits = {m: np.nan_to_num(spearman(x, scores)).mean() for m, x in signed.items()}
            first, *tied = (m for m, fit in fits.items() if fit > max(fits.values()) - 1e-9)
            best = "{} ({})".format(*first) + f", tied with {len(tied)} more" * bool(tied)
        with quietly():
            change = float(np.nanmax(np.abs(ours - theirs))) if ours.size else np.nan
        return float(spearman(ours.ravel(), theirs.ravel())), change, shifted, best

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """All of them, by the names of their files. One that does not apply is empty."""
        comparison, prediction = self.comparison, self.prediction
        return {
            "scores": self.scores,
            "observers": self.observers,
            "screening": self.sensitivity,
            "halves": self.halves,
            "labs": self.labs,
            "stage_two": self.stage_two,
            "modes": self.modes,
            "mode_agreement": comparison.agreement(self.halves)
            if comparison
            else table(["stimuli"]),
            "swaps": comparison.swaps() if comparison else table(modes.SWAPS),
            "metric_fits": prediction.metrics,
            "metric_tests": prediction.tests(),
            "metric_ranks": prediction.ranks(),
            "residuals": prediction.residuals(),
            "bd_rates": bd_rates(self.scores),
        }
