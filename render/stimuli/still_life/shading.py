"""Colours the hits of a camera's rays: the stored light, plus what depends on the viewpoint."""

import math

import numpy as np

from ....core.jit import inline, kernel
from .light import SUN_COLOR, TO_SUN
from .model import CHANNELS, GLOSS, MATTE, NORMAL, POLISH, SUN, TINT, Model
from .rays import Hits


def shade(
    model: Model,
    hits: Hits,
    rays: np.ndarray,  # (rays, 2), as they were cast
    eye: np.ndarray,  # (3,) on the stage
    surroundings: np.ndarray,  # (side, side, 3) float32 sphere map of what gloss reflects
    mirrored: np.ndarray,  # (H, W, 3) float32 that the counter reflects at each pixel
) -> np.ndarray:
    """(H, W, 3) float32 linear light, with highlights rolled off so that edges stay smooth."""
    picture = np.zeros((*hits.triangle.shape[:2], 3), np.float32)
    side = len(surroundings)
    sphere = surroundings.reshape(-1, 3), side
    _shade(model, hits.triangle, hits.vertices, rays, eye, *sphere, mirrored, picture)
    return picture


def sphere_directions(side: int) -> np.ndarray:
    """(side, side, 3) what each texel of a sphere map shows: a mirror ball seen along y."""
    x, z = np.meshgrid(*[np.linspace(-1, 1, side)] * 2)
    y = -np.sqrt(np.maximum(1 - x * x - z * z, 0))
    return np.array([0, 1, 0]) - 2 * y[..., None] * np.dstack([x, y, z])


@inline
def _bilinear(
    texels: np.ndarray, first: int, columns: int, rows: int, x: float, y: float, out: np.ndarray
) -> None:
    column, row = max(min(int(x), columns - 2), 0), max(min(int(y), rows - 2), 0)
    right, down = np.float32(x - column), np.float32(y - row)
    above = np.uint64(first + row * columns + column)
    below, step = above + np.uint64(columns), np.uint64(1)
    for channel in range(np.uint64(len(out))):
        top, bottom = texels[above, channel], texels[below, channel]
        top += right * (texels[above + step, channel] - top)
        bottom += right * (texels[below + step, channel] - bottom)
        out[channel] = top + down * (bottom - top)


@kernel
def _shade(
    model: Model,
    found: np.ndarray,
    vertices: np.ndarray,
    rays: np.ndarray,
    eye: np.ndarray,
    sphere: np.ndarray,
    side: int,
    mirrored: np.ndarray,
    picture: np.ndarray,
) -> None:
    points, places, charts, triangles, texels, counter = model
    texel, reflected = np.empty(CHANNELS, np.float32), np.empty(3, np.float32)
    for row in range(found.shape[0]):
        for column in range(found.shape[1]):
            done = 0  # a bit for each ray
            for ray in range(len(rays)):
                triangle = found[row, column, ray]
                if done >> ray & 1 or triangle < 0:
                    continue
                # A triangle is shaded once a pixel, in the middle of the rays that hit it.
                count, x, y = 0, 0.0, 0.0
                for other in range(ray, len(rays)):
                    if found[row, column, other] == triangle:
                        done |= 1 << other
                        count, x, y = count + 1, x + rays[other, 0], y + rays[other, 1]
                x, y = column + x / count, row + y / count

                # The corners' weights, corrected for perspective.
                a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
                ax, ay = vertices[a, 0] - x, vertices[a, 1] - y
                bx, by = vertices[b, 0] - x, vertices[b, 1] - y
                cx, cy = vertices[c, 0] - x, vertices[c, 1] - y
                of_a = (bx * cy - cx * by) * vertices[b, 2] * vertices[c, 2]
                of_b = (cx * ay - ax * cy) * vertices[c, 2] * vertices[a, 2]
                of_c = (ax * by - bx * ay) * vertices[a, 2] * vertices[b, 2]
                scale = 1 / (of_a + of_b + of_c)
                of_a, of_b, of_c = of_a * scale, of_b * scale, of_c * scale
                u = of_a * places[a, 0] + of_b * places[b, 0] + of_c * places[c, 0]
                v = of_a * places[a, 1] + of_b * places[b, 1] + of_c * places[c, 1]
                _bilinear(texels, charts[a, 0], charts[a, 1], charts[a, 2], u, v, texel)

                # The ray's direction, before and after it is reflected.
                dx = of_a * points[a, 0] + of_b * points[b, 0] + of_c * points[c, 0] - eye[0]
                dy = of_a * points[a, 1] + of_b * points[b, 1] + of_c * points[c, 1] - eye[1]
                dz = of_a * points[a, 2] + of_b * points[b, 2] + of_c * points[c, 2] - eye[2]
                scale = 1 / math.sqrt(dx * dx + dy * dy + dz * dz)
                dx, dy, dz = dx * scale, dy * scale, dz * scale
                nx, ny, nz = texel[NORMAL], texel[NORMAL + 1], texel[NORMAL + 2]
                cos = dx * nx + dy * ny + dz * nz
                scale = 2 * cos / (nx * nx + ny * ny + nz * nz + 1e-9)
                dx, dy, dz = dx - scale * nx, dy - scale * ny, dz - scale * nz

                if triangle < counter:  # flat, so it has a true mirror image
                    for channel in range(3):
                        reflected[channel] = mirrored[row, column, channel]
                else:
                    middle = (side - 1) / 2
                    scale = middle / math.sqrt(dx * dx + (dy - 1) * (dy - 1) + dz * dz + 1e-9)
                    u, v = middle + dx * scale, middle + dz * scale
                    _bilinear(sphere, 0, side, side, u, v, reflected)
                tightness = 14 + 160 * texel[POLISH]
                off_sun = 1 + tightness * (1 - dx * TO_SUN[0] - dy * TO_SUN[1] - dz * TO_SUN[2])
                highlight = 0.3 * texel[SUN] * tightness / (off_sun * off_sun)
                grazing = 1 - abs(cos)
                fresnel = texel[GLOSS] * (grazing * grazing) * (grazing * grazing) * 0.9
                for channel in range(3):
                    tint, matte = texel[TINT + channel], texel[MATTE + channel]
                    light = matte + tint * (reflected[channel] + highlight * SUN_COLOR[channel])
                    light += fresnel * (reflected[channel] - matte)
                    toned = light / math.sqrt(0.8 + light * light)
                    picture[row, column, channel] += toned * count / len(rays)
