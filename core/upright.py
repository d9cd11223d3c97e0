"""Guesses which way is up among splats that come with no cameras."""

import numpy as np

from .camera import unit

USUAL_UP = (0.0, -1.0, 0.0)  # COLMAP's y points down, and most trainers keep its frame


def estimate_up(
    means: np.ndarray, scales: np.ndarray, quats: np.ndarray, radius: float
) -> np.ndarray:
    """(3,), from a sample of the solid Gaussians: by a floor, or else by a tall object's axis."""
    if len(means) < 200:
        return np.array(USUAL_UP)
    means = means - np.median(means, axis=0)
    near = np.linalg.norm(means, axis=1) < 3 * radius
    means, scales, quats = means[near].astype(float), scales[near], quats[near]
    up = _over_floor(means, scales, quats, radius)
    if up is None:
        spreads, axes = np.linalg.eigh(np.cov(means.T))
        tall = spreads[2] > 1.5 * spreads[1] and abs(axes[1, 2]) > np.cos(np.radians(30))
        up = axes[:, 2] * -np.sign(axes[1, 2]) if tall else np.array(USUAL_UP)
    return unit(up.round(2))  # so that machines agree


def _over_floor(
    means: np.ndarray, scales: np.ndarray, quats: np.ndarray, radius: float
) -> np.ndarray | None:
    """The normal of a plane that holds much of the surface, and has the rest on one side."""
    w, x, y, z = quats.T
    axes = np.array(
        [
            [w * w + x * x - y * y - z * z, 2 * (x * y + w * z), 2 * (x * z - w * y)],
            [2 * (x * y - w * z), w * w - x * x + y * y - z * z, 2 * (y * z + w * x)],
            [2 * (x * z + w * y), 2 * (y * z - w * x), w * w - x * x - y * y + z * z],
        ]
    )
    normals = axes[scales.argmin(axis=1), :, np.arange(len(w))]
    areas = np.sort(scales, axis=1)[:, 1:].prod(axis=1, dtype=float)
    areas = np.minimum(areas, np.percentile(areas, 95)) + 1e-30
    areas /= areas.sum()
    tried = np.random.default_rng(0).choice(len(means), 96, p=areas)
    heights = means @ normals[tried].T - (means[tried] * normals[tried]).sum(axis=1)
    on = (np.abs(heights) < 0.04 * radius) & (np.abs(normals @ normals[tried].T) > 0.9)
    for plane in np.argsort(-(areas @ on)):
        if areas @ on[:, plane] < 0.12 or (floor := means[on[:, plane]]).shape[0] < 10:
            return None
        normal = np.linalg.eigh(np.cov(floor.T))[1][:, 0]
        above = (means - floor.mean(axis=0)) @ normal
        sides = np.sign(above[np.abs(above) > 0.08 * radius])
        up = normal * np.sign(sides.sum())
        # Trainers have y or +z upright, so a plane that faces any other way is a wall.
        if len(sides) and abs(sides.mean()) > 0.6 and (abs(up[1]) > 0.5 or up[2] > 0.9):
            return up
    return None
