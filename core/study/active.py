"""Active selection: the pair whose answer is expected to shrink the scores' error most."""

from collections.abc import Sequence

import numpy as np

from ..stats.thurstone import information, laplacian, posterior

SPREAD = 4.0  # JOD; how widely a scene's scores are expected to lie before any vote
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)


def best_pair(
    wins: np.ndarray,
    allowed: np.ndarray,
    rng: np.random.Generator,
    pending: Sequence[tuple[int, int]] = (),
) -> tuple[int, int]:
    """The `allowed` (N, N) pair that most lowers the variance of the scores against the first one.

    wins[i, j] counts the votes for i over j, and `pending` pairs are about to be answered.
    """
    scores, precision = posterior(wins, SPREAD)
    waiting = np.zeros_like(precision)
    for a, b in pending:
        waiting[a, b] = waiting[b, a] = information(scores[a] - scores[b])
    covariance = np.linalg.inv(precision + laplacian(waiting))
    a, b = np.nonzero(np.triu(allowed, 1))
    variance = _of_differences(covariance, a, b)
    # Averaged over what the difference may really be, or early guesses would never be tested.
    plausible = (scores[a] - scores[b])[:, None] + np.sqrt(variance)[:, None] * _NODES
    told = information(plausible) @ _WEIGHTS / _WEIGHTS.sum()
    anchored = covariance - covariance[0]
    gain = told / (1 + told * variance) * _of_differences(anchored.T @ anchored, a, b)
    best = rng.choice(np.flatnonzero(gain >= gain.max() * (1 - 1e-6)))
    return int(a[best]), int(b[best])


def _of_differences(matrix: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(e_a - e_b)ᵀ matrix (e_a - e_b), for each pair."""
    return matrix[a, a] + matrix[b, b] - 2 * matrix[a, b]
