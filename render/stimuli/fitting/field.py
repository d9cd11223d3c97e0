"""Splats of a light field, in its rig's frame, started from its disparity."""

import math
from collections import deque

import cv2
import numpy as np

from ....core.disparity import Cell, cell_at, cell_centre, cell_views, disparity_map
from ....core.light_field import LightField
from ....core.progress import Progress
from ....core.splats import Splats
from .loop import Fit, Plan, Speeds
from .model import Lesson, Model, Seeds
from .seeds import distance_to

_SPEEDS = Speeds(1.0, 0.04, 0.02, 0.1, 0.02, 0.01)  # for a hundred steps; the first is in pixels
_MOST = 2_000_000  # Gaussians


def fit_field(field: LightField, steps: int, seed: int, backend: str, progress: Progress) -> Splats:
    """To all its views."""
    progress("Finding depth", 0, 1)
    most = min(_MOST, math.prod(field.size) * min(1, 0.5 + steps / 1000))
    seeds = field_seeds(field, int(most))
    pixel = distance_to(seeds.points, field.cameras) / field.rig.focal
    # Every view sees every Gaussian, so steps can be bold; a longer fit takes finer ones.
    bold = min(1, (100 / steps) ** 0.25)
    speeds = Speeds(bold * pixel * _SPEEDS.mean, *(bold * speed for speed in _SPEEDS[1:]))

    def lesson(view: int) -> Lesson:
        return Lesson(field.cameras[view], field.pictures[view].image(), None)

    plan = Plan(steps, int(most), 1, speeds, seed)
    fit = Fit(plan, lesson, range(len(field)), Model.sown(seeds), backend)
    deque(fit.run(progress), 0)
    return fit.model.finished()


def field_seeds(field: LightField, most: int) -> Seeds:
    """All that the middle of the grid sees, and what its corners see besides."""
    width, height = field.size
    stride = max(1.5, math.sqrt(2 * width * height / most))  # pixels between seeds
    size = max(1, round(width / stride)), max(1, round(height / stride))
    places = [(0, 0), (-1, -1), (1, 1), (1, -1), (-1, 1)]
    cells = dict.fromkeys(cell_at(field, field.reach * place) for place in places)
    farthest = 100 * field.rig.depth(field.disparity.near)
    points, colours = np.empty((0, 3)), np.empty((0, 3))
    for cell in cells:
        camera = field.rig.camera(*cell_centre(field, cell)).resized(*size)
        disparity = cv2.resize(
            disparity_map(field, cell), size, interpolation=cv2.INTER_NEAREST_EXACT
        )
        y, x = np.indices(size[::-1]) + 0.5
        z = np.minimum(field.rig.depth(disparity), farthest)
        seen = camera.project(points)
        inside = ((seen[:, :2] >= 0) & (seen[:, :2] < size)).all(axis=1)
        new = np.ones(size[::-1], bool)
        new[*seen[inside, 1::-1].astype(int).T] = False
        rays = camera.unproject(x[new], y[new], 1.0) - camera.position
        points = np.vstack([points, camera.position + rays * z[new, None]])
        colours = np.vstack([colours, _picture(field, cell, size)[new]])
    return Seeds(points, colours, 0.6 * stride * points[:, 2] / field.rig.focal, 0.7)


def _picture(field: LightField, cell: Cell, size: tuple[int, int]) -> np.ndarray:
    """(h, w, 3) at the cell's centre: its views, moved by the disparity and averaged."""
    disparity, views = disparity_map(field, cell), cell_views(field, cell)
    y, x = np.indices(disparity.shape, "f4")
    moved = []
    for view in views:
        u, v = (field.offset(view) - cell_centre(field, cell)).tolist()
        places = x - u * disparity, y - v * disparity
        rgb = field.pictures[view].image().to_float()
        moved.append(cv2.remap(rgb, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
    return cv2.resize(np.mean(moved, axis=0), size, interpolation=cv2.INTER_AREA)
