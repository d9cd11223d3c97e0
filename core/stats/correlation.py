"""Correlations of rows that may have gaps."""

import numpy as np
from scipy.stats import rankdata

from .resampling import quietly


def pearson(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Along the last axis, where both have a value; NaN for fewer than three."""
    x, y = _shared(x, y)
    with quietly():
        x, y = (v - np.nanmean(v, axis=-1, keepdims=True) for v in (x, y))
        found = np.nansum(x * y, -1) / np.sqrt(np.nansum(x * x, -1) * np.nansum(y * y, -1))
    return np.where(np.isfinite(x).sum(axis=-1) >= 3, found, np.nan)


def spearman(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    # Rounded, so that means which are equal stay tied. Gaps rank last, and are then left out.
    ranks = [
        np.where(np.isnan(v), np.nan, rankdata(np.nan_to_num(v.round(9), nan=np.inf), axis=-1))
        for v in _shared(x, y)
    ]
    return pearson(*ranks)


def _shared(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    both = np.isfinite(x) & np.isfinite(y)
    return np.where(both, x, np.nan), np.where(both, y, np.nan)
