"""Splits the Gaussians that the error tugs at most, and drops those that have faded."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from ....core.camera import Camera
from ....core.formats.splats.building import sigmoid
from ...splats.backward import MEAN, OPACITY, QUAT, SCALE
from .model import Model, logit

_STRAYS = 10  # points that may lie near a camera by mistake
_FAINT = 0.01  # opacity
_TUG = 4e-4  # the mean tug, by half the picture's side, above which a Gaussian may be split
_HALF = 0.7  # of the longest axis: how far each half moves, and how long it is, to keep the spread
_FADE = 0.01  # of opacity, at each split


class Clearance:
    """The space around the cameras, most of the way to the points that are nearest to each.

    A haze there would suit one photo's exposure, and spoil the views beside it.
    """

    def __init__(self, cameras: Sequence[Camera], points: np.ndarray) -> None:
        eyes = np.array([camera.position for camera in cameras])
        nearest = KDTree(points).query(eyes, k=min(_STRAYS, len(points)))[0]
        self._radii = 0.7 * np.reshape(nearest, (len(eyes), -1))[:, -1]
        self._eyes = KDTree(eyes)

    def holds(self, means: np.ndarray) -> np.ndarray:
        """(N,) bool."""
        distances, nearest = self._eyes.query(means)
        return distances < self._radii[np.asarray(nearest)]


def refined(model: Model, most: int, clearance: Clearance | None = None) -> Model:
    """It grows to no more than `most` Gaussians."""
    values, (total, seen) = model.geometry[0], model.tugs.T
    alive = sigmoid(values[:, OPACITY]) > _FAINT
    if clearance:
        alive &= ~clearance.holds(values[:, MEAN])
    kept = np.flatnonzero(alive if alive.any() else ~alive)
    tug = total[kept] / np.maximum(seen[kept], 1)
    count = min(np.count_nonzero(tug > _TUG), max(most - len(kept), 0))
    # Each half lies beside the other, so that the Gaussians of one view stay together in memory.
    copies = np.ones(len(kept), int)
    copies[np.argsort(-tug, kind="stable")[:count]] = 2
    grown = model.taken(kept.repeat(copies))
    seconds = copies.cumsum()[copies == 2] - 1
    values = grown.geometry[0]
    # Whatever the views do not hold up, such as a floater's haze, fades away.
    fading = np.flatnonzero(seen[kept].repeat(copies))
    values[fading, OPACITY] = logit((sigmoid(values[fading, OPACITY]) - _FADE).clip(1e-3, None))
    if count:
        values[seconds - 1], values[seconds] = _halves(values[seconds])
    for state in (grown.geometry, grown.sh):
        for halves in (seconds - 1, seconds):  # each will get about half of the slope
            state[1, halves], state[2, halves] = 0, state[2, halves] / 4
    return grown


def _halves(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of (N, GEOMETRY) Gaussians, cut across their longest axes."""
    rows, longest = np.arange(len(values)), values[:, SCALE].argmax(axis=1)
    axes = Rotation.from_quat(values[:, QUAT], scalar_first=True).as_matrix()[rows, :, longest]
    shift = _HALF * axes * np.exp(values[:, SCALE].max(axis=1, keepdims=True))
    values[:, SCALE][rows, longest] += np.log(_HALF)
    clear = np.maximum(sigmoid(-values[:, OPACITY]), 1e-4) ** _HALF
    values[:, OPACITY] = -logit(clear)
    other = values.copy()
    values[:, MEAN] += shift
    other[:, MEAN] -= shift
    return values, other
