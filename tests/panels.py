"""Simulated panels with a known truth, quick enough to be drawn hundreds of times."""

import itertools

import numpy as np

from plenoscope.core.stats.analysis import Analysis
from plenoscope.core.stats.modes import claims
from plenoscope.core.stats.votes import PAIRS, RATINGS, Votes, table

SIGMA, STEP = 1.4826, 1.5  # JOD: a difference's deviation, and one label of the rating scale
CASE_V = SIGMA / 2**0.5  # the noise of one stimulus's rating, if it is that of a comparison
FAMILIES = ("coding", "interpolation", "splats")


def true_scores(scenes=2, levels=3):
    """JOD by scene and stimulus. Families lie at different heights, which could fake a shift."""
    return {
        (f"scene{s}", f"{family}-{level}"): -0.3 - 0.5 * f - 0.15 * s - 2.2 * level / levels
        for s in range(scenes)
        for f, family in enumerate(FAMILIES)
        for level in range(levels)
    }


def panel(kind, truths, observers, rng, noise=CASE_V):
    """`truths` is by mode. Observers have a bias and a scale of their own, in two labs."""
    ratings, pairs = [], []
    for observer in range(observers):
        gain, bias = rng.lognormal(0, 0.15), rng.normal(0, 0.3)
        for mode, truth in truths.items():
            start, names = (f"simulated-{observer}", f"lab{observer % 2}", mode), list(truth)
            felt = np.fromiter(truth.values(), float) + rng.normal(0, noise, len(truth))
            given = (
                gain * felt + bias if kind == "ratings" else np.rint(gain * felt / STEP).clip(-3, 3)
            )
            if kind != "pairs":
                ratings += [
                    (*start, *key, score, 0) for key, score in zip(names, given, strict=True)
                ]
            if kind == "ratings":
                continue
            bins = dict(zip(names, given, strict=True))
            if kind == "pairs":
                truth = truth | {(scene, "reference"): 0 for scene, _ in names}
            for a, b in itertools.combinations(truth, 2):
                if a[0] == b[0] and (kind == "pairs" or bins[a] == bins[b] in (-1, -2)):
                    first = truth[a] - truth[b] + rng.normal(0, SIGMA) > 0
                    pairs.append((*start, a[0], *((a[1], b[1]) if first else (b[1], a[1])), 0))
    families = {key: key[1].partition("-")[0] for key in names}
    return Votes(table(RATINGS, ratings), table(PAIRS, pairs), families, simulated=True)


def coverage(kind, runs, noise=CASE_V, observers=24, resamples=200):
    """The share of intervals that hold the truth, and the mean scores' slope and bias."""
    truth, rng, hits, found = true_scores(), np.random.default_rng(0), [], []
    right = np.array(list(truth.values())) * (np.exp(0.15**2 / 2) if kind == "ratings" else 1)
    for run in range(runs):
        votes = panel(kind, {"passive": truth}, observers, rng, noise)
        scores = Analysis(votes, screen="none", resamples=resamples, seed=run).scores
        scores = scores.set_index(["scene", "stimulus"]).loc[list(truth)]
        hits.append((scores["low"] <= right) & (right <= scores["high"]))
        found.append(scores["score"])
    mean = np.mean(found, axis=0)
    return np.mean(hits), mean @ right / (right @ right), np.mean(mean - right)


def claimed(kind, runs, shift=0.0, stretch=1.0, observers=24, resamples=200):
    """For each run, the families that are said to shift: plainly, and after a change of scale."""
    truth, rng = true_scores(), np.random.default_rng(1)
    moved = {key: stretch * value + shift * ("splats" in key[1]) for key, value in truth.items()}
    for run in range(runs):
        votes = panel(kind, {"passive": truth, "interactive": moved}, observers, rng)
        shifts = Analysis(votes, screen="none", resamples=resamples, seed=run).modes
        yield claims(shifts), claims(shifts, adjusted=True)
