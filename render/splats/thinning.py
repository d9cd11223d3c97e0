"""Fewer, larger Gaussians that cover about the same: for a moving camera on a slow machine."""

from dataclasses import replace

import numpy as np

from ...core.splats import Splats

_MOST_GROWN = 4  # times


def thinned(splats: Splats, count: int) -> Splats:
    """About so many, drawn by their size and opacity, and grown as far as they were unlikely."""
    worth = np.sqrt(splats.opacities * np.einsum("ij,ij->i", splats.scales, splats.scales))
    chances = np.minimum(worth * np.float32(count / max(worth.sum(dtype=float), 1e-30)), 1)
    rows = np.flatnonzero(np.random.default_rng(0).random(len(splats), np.float32) < chances)
    some, grown = splats.taken(rows), np.minimum(chances[rows, None] ** -0.5, _MOST_GROWN)
    # The thinnest axis stays, so that a surface gets no thicker.
    is_thinnest = some.scales == some.scales.min(axis=1, keepdims=True)
    is_flat = is_thinnest.sum(axis=1, keepdims=True) == 1
    return replace(some, scales=some.scales * np.where(is_thinnest & is_flat, 1, grown))
