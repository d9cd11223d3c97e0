"""Which observers to keep. Each rule is applied once, to the whole panel."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import log_ndtr

from ..errors import PlenoscopeError
from .correlation import spearman
from .panel import Panel
from .resampling import quietly
from .thurstone import SIGMA

Rules = dict[str, float]  # thresholds, by the rule's name

THRESHOLDS: Rules = {"spearman": 0.7, "likelihood": -3.0, "bt500": 0.05}
_DEFAULTS = {"hybrid": "spearman,likelihood", "ratings": "bt500", "pairs": "none"}
_BALANCE = 0.3  # BT.500 spares an observer whose outliers lie mostly on one side
_LEAST_VOTES, _LEAST_PEERS = 10, 8  # below these an observer is not tested
_LEAST_CHANCE = 1e-3  # of one answer, so that a single slip cannot reject an observer


def parse_rules(text: str | None, panel: Panel) -> Rules:
    text = (text or _DEFAULTS[panel.kind]).lower().replace("hybrid", _DEFAULTS["hybrid"])
    rules = {}
    for name, _, value in (part.strip().partition("=") for part in text.split(",")):
        name = name.replace(".", "")
        try:
            rules |= {} if name == "none" else {name: float(value or THRESHOLDS[name])}
            if name != "none" and not (name in THRESHOLDS and np.isfinite(rules[name])):
                raise KeyError(name)
        except (KeyError, ValueError) as error:
            known = f"{', '.join(THRESHOLDS)}, hybrid or none; a threshold goes as spearman=0.6"
            raise PlenoscopeError(f"There is no screening {text!r}. Use {known}.") from error
    if not set(rules) <= set(usable_rules(panel)):
        choices = ", ".join([*usable_rules(panel), "none"])
        raise PlenoscopeError(f"The screening {text!r} does not suit these votes. Use {choices}.")
    return rules


def usable_rules(panel: Panel) -> list[str]:
    return {"ratings": ["spearman", "bt500"], "pairs": ["likelihood"]}.get(
        panel.kind, [*THRESHOLDS]
    )


def rules_text(rules: Rules) -> str:
    return ", ".join(f"{name}={value:g}" for name, value in rules.items()) or "none"


def held_out(panel: Panel, among: np.ndarray) -> np.ndarray:
    """(O,) mean log-likelihood of each observer's pairs, on the scale of the others `among`."""
    sums, counts = np.zeros((2, len(among)))
    for mode in panel.modes:
        answers = panel.answers[mode][among[panel.answers[mode][:, 0]]]
        if not len(answers):
            continue
        who, row = np.unique(answers[:, 0], return_inverse=True)
        scores = panel.scores(mode, among & (np.arange(len(among)) != who[:, None]))
        gaps = scores[row, answers[:, 1]] - scores[row, answers[:, 2]]
        known = np.isfinite(gaps)
        chances = np.maximum(log_ndtr(gaps[known] / SIGMA), np.log(_LEAST_CHANCE))
        np.add.at(sums, answers[known, 0], chances)
        np.add.at(counts, answers[known, 0], 1)
    return sums / np.where(counts, counts, np.nan)


class Screening:
    """Statistics are (O,), and NaN for an observer who has too few votes to be tested."""

    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        self._ratings = np.hstack([panel.ratings[mode] for mode in panel.modes])
        self._rated = np.isfinite(self._ratings).sum(axis=1)
        voters = np.concatenate([panel.answers[mode][:, 0] for mode in panel.modes])
        self._paired = np.bincount(voters, minlength=len(panel.observers))

    @cached_property
    def spearman(self) -> np.ndarray:
        """With the mean of the others. One who gives every stimulus the same rating has 0."""
        own = self._ratings
        with quietly():
            others = (np.nansum(own, axis=0) - own) / (np.isfinite(own).sum(axis=0) - 1)
        enough = np.isfinite(others).sum(axis=1) >= _LEAST_VOTES
        return np.where(enough, np.nan_to_num(spearman(own, others)), np.nan)

    @cached_property
    def log_likelihood(self) -> np.ndarray:
        return held_out(self._panel, np.ones(len(self._rated), bool))

    @cached_property
    def likelihood(self) -> np.ndarray:
        """The log-likelihood, in standard deviations from the other observers'."""
        own = np.where(self._paired >= _LEAST_VOTES, self.log_likelihood, np.nan)
        if (count := np.isfinite(own).sum() - 1) < _LEAST_PEERS:
            return own * np.nan
        own = own - np.nanmean(own)
        variance = (np.nansum(own**2) - own**2 * (1 + 1 / count)) / (count - 1)
        return own * (1 + 1 / count) / np.sqrt(np.maximum(variance, 1e-12))

    @cached_property
    def _outliers(self) -> tuple[np.ndarray, np.ndarray]:
        """BT.500's two ratios. A stimulus that all rated alike counts against nobody."""
        with quietly():
            away = self._ratings - np.nanmean(self._ratings, axis=0)
            kurtosis = np.nanmean(away**4, axis=0) / np.nanmean(away**2, axis=0) ** 2
            deviation = np.nanstd(self._ratings, axis=0, ddof=1)
            limit = deviation * np.where((kurtosis >= 2) & (kurtosis <= 4), 2, np.sqrt(20))
            limit = np.where(deviation > 1e-9, limit, np.inf)
            high, low = (away >= limit).sum(axis=1), (away <= -limit).sum(axis=1)
            share = np.where(self._rated >= _LEAST_VOTES, (high + low) / self._rated, np.nan)
            return share, np.where(share > 0, np.abs(high - low) / (high + low), np.nan)

    def kept(self, rules: Rules) -> np.ndarray:
        """(O,) bool."""
        kept = np.ones(len(self._rated), bool)
        for name, threshold in rules.items():
            if name == "bt500":
                kept &= ~((self._outliers[0] > threshold) & (self._outliers[1] < _BALANCE))
            else:
                kept &= ~(getattr(self, name) < threshold)
        return kept

    def table(self, rules: Rules) -> pd.DataFrame:
        """Every statistic that suits the votes. A threshold stands only beside those in force."""
        panel, columns = self._panel, {}
        for name in usable_rules(panel):
            if name == "bt500":
                columns |= {"bt500": self._outliers[0], "bt500_threshold": rules.get(name, np.nan)}
                columns["bt500_balance"] = self._outliers[1]
                columns["bt500_balance_threshold"] = _BALANCE if name in rules else np.nan
            else:
                columns |= {name: getattr(self, name), f"{name}_threshold": rules.get(name, np.nan)}
        frames = [f for f in (panel.votes.ratings, panel.votes.pairs) if not f.empty]
        faulty = pd.concat([f.loc[f["dropped"] > 0, "observer"] for f in frames]).value_counts()
        return pd.DataFrame(
            {"observer": panel.observers}
            | columns
            | {"kept": self.kept(rules), "lab": panel.labs}
            | {"ratings": self._rated, "pairs": self._paired}
            | {"trials_with_dropped_frames": [faulty.get(name, 0) for name in panel.observers]}
        )
