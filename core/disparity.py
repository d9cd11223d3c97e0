"""Disparity between a light field's views, by plane sweep.

Each cell of the grid (the square between four neighbouring views) has a map of its own, made
for the cell's centre, which is where interpolation depends on it most.
"""

import cv2
import numpy as np

from .cache import CACHE
from .jit import kernel
from .light_field import LightField
from .parallel import for_each, for_spans

Cell = tuple[int, int]  # column and row of its top left view

_WINDOW_SIGMA = 2.5  # pixels over which a plane's cost is pooled
_MARGIN = 8  # pixels; the window's reach
_STRIP = 128  # rows a job


def cell_at(field: LightField, offset: np.ndarray) -> Cell:
    """The cell that holds the position (u, v), or the nearest one."""
    last = np.maximum(2 * field.reach - 1, 0)
    col, row = np.clip(np.floor(offset + field.reach + 1e-9), 0, last)
    return int(col), int(row)


def cell_views(field: LightField, cell: Cell, stride: int = 1) -> list[int]:
    """Top left, top right, bottom left, bottom right. A single row or column repeats its views."""
    cols = cell[0], min(cell[0] + stride, field.cols - 1)
    rows = cell[1], min(cell[1] + stride, field.rows - 1)
    return [row * field.cols + col for row in rows for col in cols]


def cell_centre(field: LightField, cell: Cell) -> np.ndarray:
    """(2,) its (u, v)."""
    return np.mean([field.offset(view) for view in cell_views(field, cell)], axis=0)


def disparity_map(field: LightField, cell: Cell) -> np.ndarray:
    """(H, W) float32 pixels per view, as seen from the cell's centre."""
    return CACHE.get((field, cell), lambda: _sweep_cell(field, cell))


def nearest_ready(field: LightField, cell: Cell) -> tuple[Cell, np.ndarray] | None:
    """The closest cell whose map needs no waiting, with that map."""
    cells = [(col, row) for col in range(field.cols) for row in range(field.rows)]
    cells.sort(key=lambda other: (other[0] - cell[0]) ** 2 + (other[1] - cell[1]) ** 2)
    maps = ((other, CACHE.peek((field, other))) for other in cells)
    return next(((other, found) for other, found in maps if found is not None), None)


def _sweep_cell(field: LightField, cell: Cell) -> np.ndarray:
    views = sorted(set(cell_views(field, cell)))
    offsets = np.array([field.offset(view) for view in views]) - cell_centre(field, cell)
    far, _, near = field.disparity
    slack = 0.15 * (near - far) + 0.3  # the range was measured elsewhere on the grid
    count = int(np.clip((near - far) / 0.25, 20, 64))
    planes = np.linspace(far - slack, near + slack, count)
    pad = int(np.abs(planes).max() / 2) + 2

    def padded(i: int) -> np.ndarray:
        return np.pad(field.pictures[views[i]].image().luma(), pad, "edge")

    lumas = np.stack(for_each(len(views), padded))
    width, height = field.size

    def strip(top: int, bottom: int) -> np.ndarray:
        first, last = max(0, top - _MARGIN), min(height, bottom + _MARGIN)
        costs = np.empty((count, last - first, width), np.float32)
        for cost, plane in zip(costs, planes, strict=True):
            _disagreement(lumas, np.add((pad, pad + first), -offsets * plane), cost)
            cv2.GaussianBlur(cost, (2 * _MARGIN + 1,) * 2, _WINDOW_SIGMA, cost)
        return _cheapest(costs, top - first, bottom - first)

    index = cv2.medianBlur(np.concatenate(for_spans(height, _STRIP, strip)), 5)
    return index * np.float32(planes[1] - planes[0]) + np.float32(planes[0])


@kernel
def _disagreement(lumas: np.ndarray, origins: np.ndarray, cost: np.ndarray) -> None:
    """Fill (h, w) `cost` with the absolute deviation of (n, H, W) lumas, from (n, 2) origins."""
    count, width = len(lumas), cost.shape[1]
    lines = np.empty((count, width), np.float32)
    mean = np.empty(width, np.float32)
    for y in range(len(cost)):
        mean[:] = 0
        for view in range(count):
            left, top = int(origins[view, 0]), int(origins[view, 1])
            fx, fy = np.float32(origins[view, 0] - left), np.float32(origins[view, 1] - top)
            upper, lower = lumas[view, top + y, left:], lumas[view, top + y + 1, left:]
            for x in range(width):
                a = upper[x] + fx * (upper[x + 1] - upper[x])
                b = lower[x] + fx * (lower[x + 1] - lower[x])
                lines[view, x] = a + fy * (b - a)
                mean[x] += lines[view, x] * np.float32(1 / count)
        cost[y] = 0
        for view in range(count):
            for x in range(width):
                cost[y, x] += abs(lines[view, x] - mean[x])


@kernel
def _cheapest(costs: np.ndarray, top: int, bottom: int) -> np.ndarray:
    """The best of (planes, h, w) costs as a fractional index, for rows top to bottom."""
    planes, _, width = costs.shape
    found = np.empty((bottom - top, width), np.float32)
    least, best = np.empty(width, np.float32), np.empty(width, np.int32)
    for y in range(top, bottom):
        least[:] = np.inf
        for plane in range(planes):
            line = costs[plane, y]
            for x in range(width):
                best[x] = np.int32(plane) if line[x] < least[x] else best[x]
                least[x] = min(least[x], line[x])
        for x in range(width):
            found[y - top, x] = plane = best[x]
            if 0 < plane < planes - 1:  # refine by a parabola through the neighbours
                before, after = costs[plane - 1, y, x], costs[plane + 1, y, x]
                found[y - top, x] += (before - after) / (
                    2 * (before + after - 2 * least[x]) + 1e-12
                )
    return found
