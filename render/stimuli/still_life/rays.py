"""Finds what a camera's rays hit.

The rays share an origin, so each triangle is tested against just those in its outline's box.
That needs no tree, and is many times faster than following the rays one by one.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from ....core.camera import Camera
from ....core.jit import kernel

# (rays, 2) x and y within a pixel.
CENTRE = np.array([[0.5, 0.5]], np.float32)
QUEENS = (np.column_stack([range(8), [3, 6, 1, 5, 2, 0, 7, 4]]).astype(np.float32) + 0.5) / 8

_NEAR = 0.05  # triangles that come closer than this are left out


class Hits(NamedTuple):
    triangle: np.ndarray  # (H, W, rays) int32; -1 for a miss
    nearness: np.ndarray  # (H, W, rays) float32, 1 / camera z; 0 for a miss
    vertices: np.ndarray  # (V, 3) float32 pixel x, pixel y and camera z


def cast(camera: Camera, points: np.ndarray, triangles: np.ndarray, rays: np.ndarray) -> Hits:
    """`points` is (V, 3), and `triangles` is (T, 3) int32 indices into it."""
    shape = camera.height, camera.width, len(rays)
    vertices = camera.project(points).astype(np.float32)
    hits = Hits(np.full(shape, -1, np.int32), np.zeros(shape, np.float32), vertices)
    ray_x = np.add.outer(np.arange(camera.width, dtype=np.float32), rays[:, 0]).ravel()
    ray_y = np.tile(rays[:, 1], camera.width)
    _cast(vertices, triangles, ray_x, ray_y, shape, hits.triangle.ravel(), hits.nearness.ravel())
    return hits


@kernel
def _cast(
    vertices: np.ndarray,
    triangles: np.ndarray,
    ray_x: np.ndarray,  # (W * rays,)
    ray_y: np.ndarray,  # (W * rays,) below the top of the row
    shape: tuple[int, int, int],
    found: np.ndarray,  # (H * W * rays,)
    nearness: np.ndarray,  # (H * W * rays,)
) -> None:
    height, width, rays = shape
    one, slack = np.float32(1), np.float32(-1e-4)  # rounding must not open cracks
    for triangle in range(len(triangles)):
        a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
        ax, ay, az = vertices[a, 0], vertices[a, 1], vertices[a, 2]
        bx, by, bz = vertices[b, 0], vertices[b, 1], vertices[b, 2]
        cx, cy, cz = vertices[c, 0], vertices[c, 1], vertices[c, 2]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if min(az, bz, cz) < _NEAR or abs(area) < 1e-6:
            continue
        left, right = max(int(min(ax, bx, cx)), 0), min(int(max(ax, bx, cx)) + 1, width)
        if left >= right:
            continue
        b_by_x, b_by_y = (cy - ay) / area, (ax - cx) / area
        c_by_x, c_by_y = (ay - by) / area, (bx - ax) / area
        near_a = one / az
        to_b, to_c = one / bz - near_a, one / cz - near_a
        for row in range(max(int(min(ay, by, cy)), 0), min(int(max(ay, by, cy)) + 1, height)):
            top, start = np.float32(row) - ay, uint64(row * width * rays)
            # Unsigned indices and no branches, so that the loop is vectorised.
            for ray in range(uint64(left * rays), uint64(right * rays)):
                x, y, at = ray_x[ray] - ax, ray_y[ray] + top, start + ray
                of_b, of_c = b_by_x * x + b_by_y * y, c_by_x * x + c_by_y * y
                near = near_a + of_b * to_b + of_c * to_c
                inside = (of_b >= slack) & (of_c >= slack) & (one - of_b - of_c >= slack)
                hit = inside & (near > nearness[at])
                found[at] = np.int32(triangle) if hit else found[at]
                nearness[at] = near if hit else nearness[at]
