"""Where a free camera's rays fall in a light field, and the lens that gathers them."""

import math
from dataclasses import dataclass

import numpy as np

from .camera import Camera
from .disparity import cell_at, cell_centre, disparity_map
from .errors import PlenoscopeError
from .light_field import LightField


@dataclass(frozen=True)
class Lens:
    """A synthetic lens for light fields. The default is a pinhole."""

    aperture: float = 0.0  # radius, in views
    focus: float | None = None  # disparity of the sharp plane; None is the field's middle

    def __post_init__(self) -> None:
        if not (0 <= self.aperture < math.inf and math.isfinite(self.focus or 0)):
            raise PlenoscopeError("The aperture must be 0 or more, and it and the focus finite.")

    def focus_in(self, field: LightField) -> float:
        return field.disparity.middle if self.focus is None else self.focus


PINHOLE = Lens()


class Rays:
    """Two (3, 3) homographies of a camera's pixels, which share their last row.

    `to_grid` gives the (u, v) at which a pixel's ray crosses the plane of the views, and
    `to_pixel` the pixel that a rig camera standing there would see it in.
    """

    def __init__(self, field: LightField, camera: Camera) -> None:
        rig, (x, y, z) = field.rig, camera.position
        fx, fy, cx, cy = camera.intrinsics
        direction = camera.rotation.T @ [[1 / fx, 0, -cx / fx], [0, 1 / fy, -cy / fy], [0, 0, 1]]
        crossing = np.array([[-z, 0, x], [0, -z, y], [0, 0, rig.baseline]]) / rig.baseline
        seen = np.array([[rig.focal, 0, rig.width / 2], [0, rig.focal, rig.height / 2], [0, 0, 1]])
        seen[:2] += rig.shift * crossing[:2]
        crossing[:2, 2] -= rig.origin
        self.to_grid, self.to_pixel = crossing @ direction, seen @ direction
        self._reach, self._size = field.reach, np.array(camera.size)

    def grid_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The least and greatest (u, v) of the picture's rays, kept within the grid."""
        bounds = _mapped_bounds(self.to_grid, np.zeros(2), self._size)
        low, high = np.clip(bounds or (-self._reach, self._reach), -self._reach, self._reach)
        return low, high

    def window(self, low: np.ndarray, high: np.ndarray) -> tuple[int, int, int, int]:
        """x, y, width, height of a box around the pixels whose clamped (u, v) lie in low..high."""
        first, last = np.zeros(2), self._size
        everything = _mapped_bounds(self.to_grid, first, last)
        if everything and np.ptp(everything, axis=0).min() > 1e-3:
            low = np.where(low <= -self._reach, np.minimum(everything[0], low), low)
            high = np.where(high >= self._reach, np.maximum(everything[1], high), high)
            if box := _mapped_bounds(np.linalg.inv(self.to_grid), low, high):
                first, last = np.clip([box[0] - 2, box[1] + 2], 0, self._size).astype(int)
        return int(first[0]), int(first[1]), int(last[0] - first[0]), int(last[1] - first[1])


def _mapped_bounds(
    homography: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """The bounds of a box's image, or None if it runs through infinity."""
    corners = [(x, y, 1) for x in (low[0], high[0]) for y in (low[1], high[1])] @ homography.T
    if corners[:, 2].min() <= 0:
        return None
    points = corners[:, :2] / corners[:, 2:]
    return points.min(axis=0), points.max(axis=0)


def disparity_under(field: LightField, camera: Camera, x: float, y: float) -> float:
    """The disparity of what the camera sees at a pixel: the focus that makes it sharp."""
    rays = Rays(field, camera)
    offset, pixel = (
        point[:2] / point[2] for point in np.dot([rays.to_grid, rays.to_pixel], (x, y, 1))
    )
    cell = cell_at(field, offset)
    found, disparity = disparity_map(field, cell), field.disparity.middle
    for _ in range(3):  # the map was made for the cell's centre, where the point lies elsewhere
        moved = pixel - (cell_centre(field, cell) - offset) * disparity
        col, row = np.clip(moved, 0, np.subtract(field.size, 1)).astype(int)
        disparity = float(np.median(found[max(0, row - 2) : row + 3, max(0, col - 2) : col + 3]))
    return disparity
