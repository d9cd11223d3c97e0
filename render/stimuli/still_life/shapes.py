"""Surfaces as (rows, columns, 3) grids of points; columns cross rows gives the outward normal."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ....core.camera import unit


def units(vectors: np.ndarray) -> np.ndarray:
    """(..., 3) of length 1, or 0 where they have no length."""
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + 1e-30)[..., None]


def normals_of(grid: np.ndarray) -> np.ndarray:
    return units(np.cross(np.gradient(grid, axis=1), np.gradient(grid, axis=0)))


def resample(grid: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """A (rows, columns, channels) float32 grid of another shape, with the same four corners."""
    grid = grid.astype(np.float32)
    for axis in (1, 0):
        place = np.linspace(0, grid.shape[axis] - 1, shape[axis], dtype=np.float32)
        before = np.minimum(np.floor(place), grid.shape[axis] - 2)
        share = (place - before).reshape(-1, *[1] * (2 - axis))
        index = before.astype(int)
        grid = grid.take(index, axis) + np.diff(grid, axis=axis).take(index, axis) * share
    return grid


def curve(controls: ArrayLike, cuts: int = 3) -> np.ndarray:
    """(N, dimensions) points of a polyline whose corners are cut off until it is smooth."""
    points = np.asarray(controls, float)
    for _ in range(cuts):
        pairs = np.stack([3 * points[:-1] + points[1:], points[:-1] + 3 * points[1:]], axis=1) / 4
        points = np.vstack([points[0], pairs.reshape(-1, points.shape[1])[1:-1], points[-1]])
    return points


def lathe(profile: ArrayLike, sides: int = 48) -> np.ndarray:
    """Turns (N, 2) radii and heights, from the bottom up, about z. The seam is at the back."""
    radius, height = np.asarray(profile, float).T[..., None]
    angle = np.linspace(0, 2 * math.pi, sides + 1)
    radius = np.maximum(radius, 1e-4)  # so that the poles have normals
    return _grid(-radius * np.sin(angle), radius * np.cos(angle), height)


def ball(radius: float, sides: int = 36, top: float = 90, dimple: float = 0.0) -> np.ndarray:
    """A sphere up to the latitude `top`, in degrees; `dimple` sinks its pole, in radii."""
    latitude = np.radians(np.linspace(-90, top, sides * 2 // 3))
    dent = dimple * np.exp(-(((math.pi / 2 - latitude) / 0.4) ** 2))
    return radius * lathe(np.column_stack([np.cos(latitude), np.sin(latitude) - dent]), sides)


def tube(path: np.ndarray, radius: ArrayLike, sides: int = 6) -> np.ndarray:
    """Around an (N, 3) path that lies roughly in a plane, with one radius or N."""
    along = units(np.gradient(path, axis=0))
    off_plane = np.linalg.eigh(along.T @ along)[1][:, 0]
    first = units(np.cross(off_plane, along))[:, None]
    second = np.cross(along[:, None], first)
    angle = np.linspace(0, 2 * math.pi, sides + 1)[:, None]
    circle = first * np.cos(angle) + second * np.sin(angle)
    return path[:, None] + np.reshape(radius, (-1, 1, 1)) * circle


def sheet(corner: ArrayLike, across: ArrayLike, along: ArrayLike, cells: int = 32) -> np.ndarray:
    steps = np.linspace(0, 1, cells + 1)
    return (
        np.asarray(corner)
        + steps[:, None] * np.asarray(across)
        + steps[:, None, None] * np.asarray(along)
    )


def blade(length: float, width: float, widest: float, bend: float, cup: float) -> np.ndarray:
    """A leaf or petal along y, facing z. `widest` is where, as a share of its length."""
    along = (1 - np.cos(np.linspace(0, math.pi, 11)))[:, None] / 2
    across = np.linspace(-1, 1, 5)
    bulge = np.sin(math.pi * along ** (math.log(0.5) / math.log(widest)))
    half = width / 2 * (bulge + 1e-3) ** (1.45 - 1.3 * widest)  # petals end bluntly
    return _grid(half * across, length * along, cup * half * across**2 - bend * length * along**2)


def placed(
    grid: np.ndarray, at: ArrayLike, axis: ArrayLike = (0, 0, 1), spin: float = 0.0
) -> np.ndarray:
    """Spun about z by `spin` degrees, tipped so that z points along `axis`, and moved to `at`."""
    cos, sin = math.cos(math.radians(spin)), math.sin(math.radians(spin))
    z = unit(np.asarray(axis, float))
    x = unit(np.array([1, 0, 0]) - z[0] * z)
    y = np.cross(z, x)
    return grid @ np.array([cos * x + sin * y, cos * y - sin * x, z]) + np.asarray(at)


def _grid(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1)
