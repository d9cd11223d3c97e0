"""How far the scores can be trusted: halves of the panel, labs, and what Stage II adds."""

import itertools

import numpy as np
import pandas as pd

from .correlation import pearson, spearman
from .panel import Panel
from .resampling import mean_with_interval, percentiles, quietly
from .screening import held_out
from .votes import table

SPLITS = 50
_MOST_LABS = 12  # that are compared pair by pair, the largest first


def _of_splits(
    panel: Panel, mode: str, members: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    """(SPLITS,) Pearson's correlation between `size` of the members, at random, and the rest."""
    sides = np.zeros((2, SPLITS, len(members)))
    for split in range(SPLITS):
        drawn = rng.permutation(np.flatnonzero(members))
        sides[0, split, drawn[:size]] = sides[1, split, drawn[size:]] = 1
    return pearson(*(panel.scores(mode, side)[:, panel.tested] for side in sides))


def split_halves(panel: Panel, kept: np.ndarray, seed: int) -> pd.DataFrame:
    """`reliability` is the halves' correlation, stepped up to the whole panel (Spearman-Brown)."""
    rng, rows = np.random.default_rng(seed), []
    for mode in panel.modes:
        count = int((members := kept & panel.took(mode)).sum())
        found = _of_splits(panel, mode, members, count // 2, rng) if count >= 4 else np.zeros(0)
        with quietly():
            half = np.nanmean(found)
        rows.append(
            (mode, count, half, *percentiles(found), 2 * half / (1 + half) if half > 0 else np.nan)
        )
    return table(["mode", "observers", "split_half", "low", "high", "reliability"], rows)


def between_labs(panel: Panel, kept: np.ndarray, seed: int) -> pd.DataFrame:
    """The ceiling is what the same observers give when they are dealt to the two labs at random."""
    rng, rows = np.random.default_rng(seed), []
    for mode in panel.modes:
        labs = {lab: kept & panel.took(mode) & (panel.labs == lab) for lab in np.unique(panel.labs)}
        largest = sorted(sorted(labs, key=lambda lab: -labs[lab].sum())[:_MOST_LABS])
        names = [lab for lab in largest if labs[lab].sum() >= 2]
        scores = {lab: panel.score(mode, labs[lab])[panel.tested] for lab in names if names[1:]}
        for a, b in itertools.combinations(scores, 2):
            chance = _of_splits(panel, mode, labs[a] | labs[b], int(labs[a].sum()), rng)
            with quietly():
                gap, ceiling = np.nanmean(scores[a] - scores[b]), np.nanmean(chance)
            agreement = (float(how(scores[a], scores[b])) for how in (pearson, spearman))
            rows.append((mode, str(a), str(b), *agreement, gap, ceiling, *percentiles(chance)))
    columns = "mode lab_a lab_b pearson spearman mean_difference ceiling ceiling_low ceiling_high"
    return table(columns.split(), rows)


def worth_of_stage_two(panel: Panel, kept: np.ndarray) -> pd.DataFrame:
    """The log-likelihood of a left-out observer's pairs, with and without the others' pairs."""
    rows = []
    if panel.kind == "hybrid":
        ratings_alone = Panel(panel.votes, panel.reference, panel.prior, stage_two=False)
        both = np.array([held_out(panel, kept), held_out(ratings_alone, kept)])
        both = both[:, np.isfinite(both).all(axis=0)]
        if (count := both.shape[1]) >= 3:
            rows = [(count, *both.mean(axis=1), *mean_with_interval(both[0] - both[1]))]
    return table(["observers", "with_stage_two", "without", "gain", "low", "high"], rows)
