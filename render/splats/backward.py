"""The `cpu` rasteriser's backward pass: from a loss's slopes by the pixels to those by the splats.

It walks front to back, as drawing does. A pixel starts with its slopes times its final colour,
and each Gaussian takes out its own part; what remains is due to those behind it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...core.camera import Camera
from ...core.jit import f32, inline, kernel
from ...core.lanes import WIDTH, above, load, magnitude, spread, store, total
from ...core.parallel import for_spans
from ...core.splats import Splats
from .cpu import Rasteriser
from .projection import ACROSS, BLUE, DOWN, GREEN, HALF_LOG2_E, RED, SKEW, tangents, times
from .shading import Triple, colour_slopes
from .tiles import (
    MAX_ALPHA,
    P0,
    P1,
    P2,
    P3,
    ROW,
    Pixels,
    cover,
    offsets,
    opacity_at,
    tiles_of,
    walk,
)

# A Gaussian's geometry as a file stores it: its mean, log scales, quaternion and logit opacity.
MEAN, SCALE, QUAT, OPACITY, GEOMETRY = slice(0, 3), slice(3, 6), slice(6, 10), 10, 11

# Sums over a Gaussian's pixels. With q the slope by log alpha, and (u, v) its inverse covariance
# times the pixel's offset: q, qu, qv, quu, quv, qvv, |qu|, |qv|, and the slopes by its colour.
_Q, _U, _V, _UU, _UV, _VV, _ABS_U, _ABS_V, _RED, _GREEN, _BLUE, _SUMS = range(12)


class Slopes(NamedTuple):
    """Of the V Gaussians that touch a pixel; the others have none."""

    rows: np.ndarray  # (V,) in the splats, rising
    geometry: np.ndarray  # (V, GEOMETRY)
    sh: np.ndarray  # (V, K, 3)
    tug: np.ndarray  # (V, 2) by its place in pixels, summed over the pixels without their signs


def slopes(splats: Splats, camera: Camera, loss: Callable[[np.ndarray], np.ndarray]) -> Slopes:
    """`loss` gets the (H, W, 3) picture, and gives its slopes by those values, in float32."""
    if splats.antialiased:
        raise ValueError("the antialiased mode has no backward pass")
    rasteriser = Rasteriser(splats)
    with rasteriser.drawing(camera) as drawing:
        rgb = drawing.frame().rgb
        planes = np.empty((*rgb.shape[:2], 4), f32)
        _start(rgb.reshape(-1, 3), loss(rgb).reshape(-1, 3), planes.reshape(-1, 4))
        sums, used = drawing.summed(_band_sums, planes, _SUMS), drawing.used
        shapes = (GEOMETRY,), splats.sh.shape[1:], (2,)
        found = Slopes(drawing.sources[used], *(np.empty((len(used), *s), f32) for s in shapes))
        scene = splats.means, rasteriser.shapes, splats.quats, splats.opacities, splats.sh

        def chain(a: int, b: int) -> None:
            own = used[a:b], *(array[a:b] for array in found)
            _unproject(*scene, *drawing.view, drawing.ellipses, sums, *own)  # pyright: ignore

        for_spans(len(used), 8192, chain)
    return found


@kernel
def _start(rgb: np.ndarray, by_colour: np.ndarray, planes: np.ndarray) -> None:
    for i in range(len(rgb)):
        red, green, blue = by_colour[i, 0], by_colour[i, 1], by_colour[i, 2]
        planes[i, 0], planes[i, 1], planes[i, 2] = red, green, blue
        planes[i, 3] = red * rgb[i, 0] + green * rgb[i, 1] + blue * rgb[i, 2]


@kernel
def _band_sums(
    ellipses: np.ndarray,
    rows: np.ndarray,
    boxes: np.ndarray,
    top: int,
    planes: np.ndarray,
    sums: np.ndarray,
) -> None:
    walk(_gather, tiles_of(planes), ellipses, rows, boxes, top, sums)


@inline
def _gather(
    tile: np.ndarray, pixels: Pixels, ellipse: tuple[float, ...], sums: np.ndarray, entry: int
) -> None:
    x, right, top, bottom = pixels
    across, down = ellipse[ACROSS] * f32(-1 / HALF_LOG2_E), ellipse[DOWN] * f32(-1 / HALF_LOG2_E)
    q1 = u1 = v1 = uu = uv = vv = abs_u = abs_v = reds = greens = blues = spread(f32(0))
    while x < right:
        (dx, dy), at = offsets(ellipse, x, top), top * ROW + x
        while at < bottom * ROW:
            opacity = opacity_at(ellipse, dx, dy)
            weight = cover(tile, at, opacity)
            red, green = load(tile, at + P0) * weight, load(tile, at + P1) * weight
            blue = load(tile, at + P2) * weight
            reds, greens, blues = reds + red, greens + green, blues + blue
            own = red * ellipse[RED] + green * ellipse[GREEN] + blue * ellipse[BLUE]
            behind = load(tile, at + P3) - own
            store(tile, at + P3, behind)
            q = above(weight, 0.0, own - behind * (opacity / (1.0 - opacity)), 0.0)
            q = above(MAX_ALPHA, opacity, q, 0.0)
            u = (dx - dy * ellipse[SKEW]) * across
            v = dy * down - u * ellipse[SKEW]
            qu, qv = q * u, q * v
            q1, u1, v1 = q1 + q, u1 + qu, v1 + qv
            uu, uv, vv = uu + qu * u, uv + qu * v, vv + qv * v
            abs_u, abs_v = abs_u + magnitude(qu), abs_v + magnitude(qv)
            at, dy = at + ROW, dy + 1.0
        x += WIDTH
    found = total(q1), total(u1), total(v1), total(uu), total(uv), total(vv)
    found = (*found, total(abs_u), total(abs_v), total(reds), total(greens), total(blues))
    for column in range(_SUMS):
        sums[entry, column] += found[column]


@kernel
def _unproject(
    means: np.ndarray,
    shapes: np.ndarray,
    quats: np.ndarray,
    opacities: np.ndarray,
    sh: np.ndarray,
    view: np.ndarray,
    eye: np.ndarray,
    lens: np.ndarray,
    ellipses: np.ndarray,
    sums: np.ndarray,  # (N, _SUMS), by row of `ellipses`
    used: np.ndarray,  # (V,) those rows
    rows: np.ndarray,  # this and the rest are of `Slopes`
    geometry: np.ndarray,
    by_sh: np.ndarray,
    tug: np.ndarray,
) -> None:
    """`project` in reverse. There the covariance is that of the rows a and b."""
    fx, fy = lens[0], lens[1]
    (left, right), (top, bottom) = tangents(fx, lens[2], lens[4]), tangents(fy, lens[3], lens[5])
    r0, r1 = (view[0, 0], view[0, 1], view[0, 2]), (view[1, 0], view[1, 1], view[1, 2])
    r2 = view[2, 0], view[2, 1], view[2, 2]
    for k in range(len(used)):
        e, i = used[k], rows[k]
        mean = means[i, 0], means[i, 1], means[i, 2]
        inverse = 1 / (_dot(r2, mean) + view[2, 3])
        u, v = (_dot(r0, mean) + view[0, 3]) * inverse, (_dot(r1, mean) + view[1, 3]) * inverse
        cu, cv = min(max(u, left), right), min(max(v, top), bottom)
        gx, gy = fx * inverse, fy * inverse
        ja, jb = _mix(gx, r0, -gx * cu, r2), _mix(gy, r1, -gy * cv, r2)
        a, b, c = times(shapes, i, *ja), times(shapes, i, *jb), times(shapes, i, *r2)
        by_a, by_b = _mix(sums[e, _UU], a, sums[e, _UV], b), _mix(sums[e, _UV], a, sums[e, _VV], b)

        by_u = fx * sums[e, _U] - (gx * _dot(c, by_a) if cu == u else 0.0)
        by_v = fy * sums[e, _V] - (gy * _dot(c, by_b) if cv == v else 0.0)
        by_z = -(_dot(a, by_a) + _dot(b, by_b) + u * by_u + v * by_v)
        pull = (  # a colour that was clamped at 0 has no slope
            sums[e, _RED] if ellipses[e, RED] > 0 else f32(0),
            sums[e, _GREEN] if ellipses[e, GREEN] > 0 else f32(0),
            sums[e, _BLUE] if ellipses[e, BLUE] > 0 else f32(0),
        )
        direction = f32(mean[0] - eye[0]), f32(mean[1] - eye[1]), f32(mean[2] - eye[2])
        by_direction = colour_slopes(sh, i, direction, pull, by_sh, k)
        for axis in range(3):
            moved = (by_u * r0[axis] + by_v * r1[axis] + by_z * r2[axis]) * inverse
            geometry[k, axis] = moved + by_direction[axis]
            geometry[k, 3 + axis] = a[axis] * by_a[axis] + b[axis] * by_b[axis]

        # The slope by a small turn t, which changes the quaternion q by (0, t) q / 2.
        w, own = quats[i, 0], (quats[i, 1], quats[i, 2], quats[i, 3])
        gain = 2 / (w * w + _dot(own, own))
        turn_a, turn_b = _cross(_shaped(shapes, i, by_a), ja), _cross(_shaped(shapes, i, by_b), jb)
        turn = _mix(gain, turn_a, gain, turn_b)
        geometry[k, 6] = -_dot(turn, own)
        geometry[k, 7], geometry[k, 8], geometry[k, 9] = _mix(w, turn, 1.0, _cross(turn, own))
        geometry[k, OPACITY] = sums[e, _Q] * (1 - opacities[i])
        tug[k, 0], tug[k, 1] = sums[e, _ABS_U], sums[e, _ABS_V]


@inline
def _shaped(shapes: np.ndarray, i: int, v: Triple) -> Triple:
    """Gaussian i's shape times a column vector."""
    return (
        _dot((shapes[0, i], shapes[1, i], shapes[2, i]), v),
        _dot((shapes[3, i], shapes[4, i], shapes[5, i]), v),
        _dot((shapes[6, i], shapes[7, i], shapes[8, i]), v),
    )


@inline
def _dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def _mix(p: float, a: Triple, q: float, b: Triple) -> Triple:
    return p * a[0] + q * b[0], p * a[1] + q * b[1], p * a[2] + q * b[2]


@inline
def _cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
