"""Thurstone's Case V, in JOD: a stimulus one JOD better is preferred 75% of the time."""

import math

import numpy as np
from scipy.special import log_ndtr

SIGMA = 1.4826  # JOD; the deviation of a perceived difference


def _hazard(z: np.ndarray) -> np.ndarray:
    """The normal density over its distribution function, safe far into the tails."""
    return np.exp(-0.5 * z * z - 0.5 * math.log(math.tau) - log_ndtr(z))


def information(difference: np.ndarray) -> np.ndarray:
    """What one vote tells about a difference of this many JOD: Fisher's information, 1 / JOD²."""
    z = difference / SIGMA
    return _hazard(z) * _hazard(-z) / SIGMA**2


def laplacian(weights: np.ndarray) -> np.ndarray:
    """The (N, N) precision of scores whose differences have these symmetric (N, N) precisions."""
    return np.diag(weights.sum(axis=1)) - weights


def posterior(wins: np.ndarray, spread: float) -> tuple[np.ndarray, np.ndarray]:
    """The most probable (N,) scores and the (N, N) precision about them.

    wins[i, j] counts the votes for i over j. Beforehand, scores are normal about 0 with the
    deviation `spread`, in JOD.
    """
    scores, prior = np.zeros(len(wins)), np.eye(len(wins)) / spread**2
    precision = prior
    for _ in range(50):  # Newton's method; the problem is concave
        z = (scores[:, None] - scores) / SIGMA
        hazard = _hazard(z)
        pull, bend = wins * hazard / SIGMA, wins * hazard * (hazard + z) / SIGMA**2
        precision = laplacian(bend + bend.T) + prior
        step = np.linalg.solve(precision, (pull - pull.T).sum(axis=1) - prior @ scores)
        scores += step
        if np.abs(step).max() < 1e-6:
            break
    return scores, precision
