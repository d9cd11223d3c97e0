"""Turns surfaces into triangles, and into texels that hold everything the views have in common."""

from typing import NamedTuple

import cv2
import numpy as np

from ....core.camera import Camera
from ....core.parallel import for_each
from . import light
from .paints import Canvas, Paint
from .props import Surface
from .shapes import normals_of, resample, units

_TEXELS_PER_PIXEL = 1.2
# Where things lie in a texel.
MATTE, NORMAL, TINT, GLOSS, SUN, POLISH, CHANNELS = 0, 3, 6, 9, 10, 11, 12


class Model(NamedTuple):
    points: np.ndarray  # (V, 3) on the stage
    places: np.ndarray  # (V, 2) float32 column and row in the surface's chart
    charts: np.ndarray  # (V, 3) int32 first texel, columns and rows of that chart
    triangles: np.ndarray  # (T, 3) int32
    texels: np.ndarray  # (N, CHANNELS) float32
    counter: int  # this many triangles, at the start, are the counter's


def build_model(surfaces: list[Surface], camera: Camera) -> Model:
    """With as much detail as `camera`, which stands on the stage, can see."""
    grids = [grid for grid, _ in surfaces]
    shapes = [_chart_shape(grid, camera) for grid in grids]
    first_vertices = np.cumsum([0, *(grid.size // 3 for grid in grids)])
    first_texels = np.cumsum([0, *(rows * columns for rows, columns in shapes)])
    places, charts, faces = [], [], []
    for grid, (rows, columns), vertex, texel in zip(
        grids, shapes, first_vertices, first_texels, strict=False
    ):
        corners = np.array([[(0, 0), (columns - 1, 0)], [(0, rows - 1), (columns - 1, rows - 1)]])
        places.append(resample(corners, grid.shape[:2]))
        charts.append(np.full(grid.shape, (texel, columns, rows), np.int32))
        faces.append(_triangles(*grid.shape[:2]) + np.int32(vertex))
    points, triangles, counter = _joined(grids), _joined(faces), len(faces[0])

    # Light varies slowly, so it is found at every other texel.
    frames = [np.dstack([grid, normals_of(grid)]) for grid in grids]
    coarse = [
        resample(frame, (rows // 2, columns // 2))
        for frame, (rows, columns) in zip(frames, shapes, strict=True)
    ]
    probes = _joined(coarse)
    casters = points, triangles[counter:]
    baked = light.bake(probes[:, :3].copy(), units(probes[:, 3:]), casters, camera.width * 3 // 2)
    parts = np.split(baked, np.cumsum([part.size // 6 for part in coarse]))
    texels = np.empty((first_texels[-1], CHANNELS), np.float32)

    def finish(index: int) -> None:
        lit = cv2.GaussianBlur(parts[index].reshape(*coarse[index].shape[:2], -1), (0, 0), 0.8)
        frame, lit = resample(frames[index], shapes[index]), resample(lit, shapes[index])
        chart = texels[first_texels[index] : first_texels[index + 1]].reshape(*shapes[index], -1)
        _paint(chart, frame, lit, surfaces[index][1], np.random.default_rng(index))

    for_each(len(surfaces), finish)
    return Model(points, _joined(places), _joined(charts), triangles, texels, counter)


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([array.reshape(-1, array.shape[-1]) for array in arrays])


def _chart_shape(grid: np.ndarray, camera: Camera) -> tuple[int, int]:
    pixels = camera.project(grid)[..., :2]
    rows, columns = (
        np.linalg.norm(np.diff(pixels, axis=axis), axis=-1).sum(axis).max() for axis in (0, 1)
    )
    return max(round(rows * _TEXELS_PER_PIXEL), 14), max(round(columns * _TEXELS_PER_PIXEL), 14)


def _triangles(rows: int, columns: int) -> np.ndarray:
    corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1, None, None]
    halves = [(0, 1, columns), (1, columns + 1, columns)]
    return (corner + halves).reshape(-1, 3).astype(np.int32)


def _paint(
    chart: np.ndarray,  # (H, W, CHANNELS), to be filled
    frame: np.ndarray,  # (H, W, 6) points and normals
    lit: np.ndarray,  # (H, W, 5) from light.bake
    paint: Paint,
    random: np.random.Generator,
) -> None:
    points, normals = frame[..., :3].copy(), units(frame[..., 3:])
    v, u = (np.linspace(0, 1, side, dtype=np.float32) for side in chart.shape[:2])
    look = paint(Canvas(points, u[None, :, None], v[:, None, None], random))
    if look.relief is not None:
        for axis in (0, 1):
            step = np.gradient(points, axis=axis)
            length = np.einsum("...i,...i", step, step)[..., None] + 1e-6
            normals -= step * (np.gradient(look.relief, axis=axis) / length)
        normals = units(normals)
    openness, sun = np.minimum(lit[..., 3:4], 1), lit[..., 4:] * light.window(points)
    room = lit[..., :3] * (0.35 + 0.65 * openness)  # deepens the shade where things touch
    facing = (normals @ light.TO_SUN.astype(np.float32))[..., None]
    direct = sun * np.maximum(facing, -look.sheer * facing) * light.SUN_COLOR
    # Whatever hides the room is lit too, and is mostly of the same stuff.
    bounce = (1 - openness) * (0.015 + (0.07 + 0.6 * look.sheer) * look.color)
    shine = look.gloss * (0.2 + 0.8 * openness)
    chart[..., MATTE:NORMAL] = look.color * (room + direct + bounce) * (1 - look.metal)
    chart[..., NORMAL:TINT] = normals
    chart[..., TINT:GLOSS] = shine * (0.045 + look.metal * look.color)
    chart[..., GLOSS:SUN] = shine * (1 - look.metal)
    chart[..., SUN:POLISH] = sun
    chart[..., POLISH:] = look.polish
    # Detail finer than a pixel would flicker from view to view.
    chart[:] = cv2.GaussianBlur(chart, (3, 3), 0.5)
