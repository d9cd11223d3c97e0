"""Fits Thurstone's Case V to many sets of counts at once, with or without the distance prior.

The prior is that of Perez-Ortiz and Mantiuk (arXiv 1712.03686). It favours distances like those
that the other pairs show, which keeps a unanimous pair's distance finite.
"""

import math

import numpy as np

from ..jit import kernel
from ..parallel import for_spans
from .thurstone import SIGMA

_PRIOR_FLOOR = 0.1
_TOLERANCE = 1e-5  # JOD
_LONGEST_STEP = 1.0  # JOD; the prior flattens out far away, and a leap could land there


def fit_scores(
    a: np.ndarray,  # (U,) each pair's first stimulus
    b: np.ndarray,  # (U,) and its second
    wins: np.ndarray,  # (B, U) votes for the first
    totals: np.ndarray,  # (B, U)
    anchor: int,
    start: np.ndarray,  # (N,) JOD
    prior: bool,
) -> np.ndarray:
    """(B, N) JOD, with the anchor at 0. NaN where the votes give no finite distance to it."""
    scores = np.empty((len(wins), len(start)))

    def fit(first: int, stop: int) -> None:
        _fit_all(
            a, b, wins[first:stop], totals[first:stop], anchor, start, prior, scores[first:stop]
        )

    for_spans(len(wins), 25, fit)
    return scores


@kernel
def reached(
    a: np.ndarray,
    b: np.ndarray,
    wins: np.ndarray,
    totals: np.ndarray,
    count: int,
    anchor: int,
    any_vote: bool,
) -> np.ndarray:
    """(N,) bool: linked to the anchor by `any_vote`, or else by chains of wins both ways."""
    above, below = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    above[anchor] = below[anchor] = growing = True
    while growing:
        growing = False
        for u in range(len(a)):
            for winner, loser, won in ((a[u], b[u], wins[u]), (b[u], a[u], totals[u] - wins[u])):
                if (totals[u] if any_vote else won) > 0:
                    if above[loser] and not above[winner]:
                        above[winner] = growing = True
                    if below[winner] and not below[loser]:
                        below[loser] = growing = True
    return above & below


@kernel
def _fit_all(
    a: np.ndarray,
    b: np.ndarray,
    wins: np.ndarray,
    totals: np.ndarray,
    anchor: int,
    start: np.ndarray,
    prior: bool,
    out: np.ndarray,
) -> None:
    firsts, seconds = np.empty(len(a), np.int64), np.empty(len(a), np.int64)
    won, asked = np.empty(len(a)), np.empty(len(a))
    for i in range(len(wins)):
        inside, used = reached(a, b, wins[i], totals[i], len(start), anchor, prior), 0
        for u in range(len(a)):
            if totals[i, u] > 0 and inside[a[u]] and inside[b[u]]:
                firsts[used], seconds[used] = a[u], b[u]
                won[used], asked[used] = wins[i, u], totals[i, u]
                used += 1
        scores = _climb(firsts[:used], seconds[:used], won[:used], asked[:used], prior, start)
        for s in range(len(start)):
            out[i, s] = scores[s] - scores[anchor] if inside[s] and used else np.nan


# Plain loops from here on: Numba takes many seconds to compile NumPy's linear algebra.
@kernel
def _climb(
    a: np.ndarray,
    b: np.ndarray,
    wins: np.ndarray,
    totals: np.ndarray,
    prior: bool,
    start: np.ndarray,
) -> np.ndarray:
    """BFGS, from the inverse of Fisher's information."""
    count, kinds = len(start), _kinds(wins, totals if prior else totals[:0])
    inverse, scores, trial = _covariance(a, b, totals, start), start.copy(), start.copy()
    slope, new_slope, step, pulled = start.copy(), start.copy(), start.copy(), start.copy()
    height = _objective(a, b, wins, totals, kinds, scores, slope)
    for _ in range(1000):
        longest = 0.0
        for i in range(count):
            step[i] = _dot(inverse[i], slope)
            longest = max(longest, abs(step[i]))
        share, new_height = _LONGEST_STEP / max(longest, _LONGEST_STEP), -np.inf
        while share * longest > _TOLERANCE:
            for i in range(count):
                trial[i] = scores[i] + share * step[i]
            new_height = _objective(a, b, wins, totals, kinds, trial, new_slope)
            if new_height >= height + 1e-4 * share * _dot(step, slope):
                break
            share /= 2
        else:
            break
        for i in range(count):
            step[i] *= share
            slope[i] -= new_slope[i]  # now its change
        bend = _dot(step, slope)
        if bend > 1e-14:
            for i in range(count):
                pulled[i] = _dot(inverse[i], slope) / bend
            gain = (1 + _dot(slope, pulled)) / bend
            for i in range(count):
                for j in range(count):
                    inverse[i, j] += (gain * step[i] - pulled[i]) * step[j] - step[i] * pulled[j]
        height, scores, trial, slope, new_slope = new_height, trial, scores, new_slope, slope
    return scores


@kernel
def _covariance(a: np.ndarray, b: np.ndarray, totals: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """(N, N), with the mean held and a little added, so that it exists."""
    count = len(scores)
    matrix = np.full((count, count), 1.0 / count)
    for u in range(len(a)):
        z = float(scores[a[u]] - scores[b[u]]) / SIGMA
        weight = totals[u] * _tail(z)[1] * _tail(-z)[1] / SIGMA**2
        for i, j in (a[u], b[u]), (b[u], a[u]):
            matrix[i, i] += weight
            matrix[i, j] -= weight
    for k in range(count):  # Gauss-Jordan, in place
        pivot, matrix[k, k] = matrix[k, k] + 1e-3, 1.0
        for j in range(count):
            matrix[k, j] /= pivot
        for i in range(count):
            if i != k:
                factor, matrix[i, k] = matrix[i, k], 0.0
                for j in range(count):
                    matrix[i, j] -= factor * matrix[k, j]
    return matrix


@kernel
def _dot(x: np.ndarray, y: np.ndarray) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@kernel
def _kinds(wins: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """(C, 3) distinct outcomes: the lesser count, the greater, and how many pairs had them."""
    kinds, count = np.zeros((len(totals), 3)), 0
    for u in range(len(totals)):
        few = min(wins[u], totals[u] - wins[u])
        few = few if few > 0 else 1.0  # a unanimous pair moves by one vote
        few, many = min(few, totals[u] - few), max(few, totals[u] - few)
        c = 0
        while c < count and not (kinds[c, 0] == few and kinds[c, 1] == many):
            c += 1
        count = max(count, c + 1)
        kinds[c, 0], kinds[c, 1] = few, many
        kinds[c, 2] += 1
    return kinds[:count]


@kernel
def _tail(z: float) -> tuple[float, float]:
    """The log of the normal distribution function, and its derivative."""
    z = max(z, -35.0)
    share = 0.5 * math.erfc(-z / math.sqrt(2))
    return math.log(share), math.exp(-0.5 * z * z) / math.sqrt(math.tau) / share


@kernel
def _objective(
    a: np.ndarray,
    b: np.ndarray,
    wins: np.ndarray,
    totals: np.ndarray,
    kinds: np.ndarray,
    scores: np.ndarray,
    slope: np.ndarray,  # out (N,)
) -> float:
    pairs, height = len(a), 0.0
    up, down, pull = np.empty(pairs), np.empty(pairs), np.empty(pairs)
    up_rate, down_rate = np.empty(pairs), np.empty(pairs)
    for u in range(pairs):
        z = float(scores[a[u]] - scores[b[u]]) / SIGMA
        up[u], up_rate[u] = _tail(z)
        down[u], down_rate[u] = _tail(-z)
        height += wins[u] * up[u] + (totals[u] - wins[u]) * down[u]
        pull[u] = wins[u] * up_rate[u] - (totals[u] - wins[u]) * down_rate[u]

    # How well each pair's distance, in either direction, explains each kind of outcome.
    fits, rates = np.empty((len(kinds), pairs)), np.empty((len(kinds), pairs))
    belief = np.full(pairs, _PRIOR_FLOOR)
    for c in range(len(kinds)):
        few, many, top, total = kinds[c, 0], kinds[c, 1], -np.inf, 0.0
        for u in range(pairs):
            top = max(top, few * min(up[u], down[u]) + many * max(up[u], down[u]))
        for u in range(pairs):
            one, other = few * up[u] + many * down[u] - top, many * up[u] + few * down[u] - top
            one = math.exp(one) if one > -30 else 0.0
            other = math.exp(other) if other > -30 else 0.0
            fits[c, u] = one + other
            rates[c, u] = (one * few + other * many) * up_rate[u]
            rates[c, u] -= (one * many + other * few) * down_rate[u]
            total += one + other
        for u in range(pairs):
            fits[c, u] /= total
            rates[c, u] *= kinds[c, 2] / total
            belief[u] += kinds[c, 2] * fits[c, u]
    for u in range(pairs):
        height += math.log(belief[u])
        belief[u] = 1 / belief[u]
    for c in range(len(kinds)):
        usual = _dot(fits[c], belief)
        for u in range(pairs):
            pull[u] += rates[c, u] * (belief[u] - usual)

    slope[:] = 0
    for u in range(pairs):
        slope[a[u]] += pull[u] / SIGMA
        slope[b[u]] -= pull[u] / SIGMA
    return height
