"""Where another photo would help most: at the viewpoints that see most of what is wrong."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ...core.camera import Camera

_CELLS = 24  # along a picture's side
_GRAIN = 0.05  # of the usual depth: the side of a cube of space
_LEFT = 0.2  # of a cube's fault, once a new photo has it


class Sighting(NamedTuple):
    """What one viewpoint sees of the surface."""

    points: np.ndarray  # (M, 3)
    faults: np.ndarray  # (M,) distortion, with a penalty for what no photo saw
    depth: float  # the usual one

    @classmethod
    def of(cls, camera: Camera, depth: np.ndarray, faults: np.ndarray) -> Sighting:
        coarse = camera.resized(_CELLS, _CELLS)
        z = cv2.resize(depth, coarse.size, interpolation=cv2.INTER_NEAREST_EXACT)
        y, x = np.nonzero(z)
        rays = coarse.unproject(x + 0.5, y + 0.5, 1.0) - camera.position
        faults = cv2.resize(faults, coarse.size, interpolation=cv2.INTER_AREA)[y, x]
        usual = float(np.median(z[y, x])) if len(x) else np.nan
        return cls(camera.position + rays * z[y, x, None], faults, usual)


def best_photos(sightings: Sequence[Sighting], count: int) -> list[tuple[int, float]]:
    """Their numbers, each with the share of all the fault that it is the first to see."""
    points = np.concatenate([sighting.points for sighting in sightings])
    if not len(points):
        return []
    side = _GRAIN * np.nanmedian([sighting.depth for sighting in sightings])
    cubes = np.unique(np.floor(points / side), axis=0, return_inverse=True)[1].ravel()
    # Summed rather than averaged, so that a fault counts as often as it is looked at.
    need = np.bincount(cubes, np.concatenate([sighting.faults for sighting in sightings]))
    ends = np.cumsum([len(sighting.points) for sighting in sightings])[:-1]
    seen, total, chosen = [np.unique(own) for own in np.split(cubes, ends)], need.sum(), {}
    unseen = need.copy()
    while total > 0 and len(chosen) < min(count, len(seen)):
        best = max(set(range(len(seen))) - set(chosen), key=lambda i: need[seen[i]].sum())
        chosen[best] = float(unseen[seen[best]].sum() / total)
        need[seen[best]] *= _LEFT
        unseen[seen[best]] = 0
    return list(chosen.items())
