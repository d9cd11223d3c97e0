"""Gaussians to screen ellipses with colours, on the CPU."""

import math

import numpy as np

from ...core.jit import f32, inline, kernel, u64
from ...core.parallel import for_spans
from .order import NEAR, SPAN, sort_key
from .shading import Triple, colour

# A projected Gaussian is a row of these. At an offset (dx, dy) pixels from (X, Y),
# alpha = 2 ^ (LOG_OPACITY + ACROSS (dx - SKEW dy)² + DOWN dy²). Unlike the usual conic,
# this form cancels nothing, so long thin Gaussians stay accurate in float32.
X, Y, ACROSS, SKEW, DOWN, LOG_OPACITY, RED, GREEN, BLUE, DEPTH, FIELDS = range(11)

MIN_ALPHA = 1 / 255
_DILATION = 0.3  # pixels²
HALF_LOG2_E = 0.5 / math.log(2)
_LOG2_MIN_ALPHA = math.log2(MIN_ALPHA)


def shape_matrices(scales: np.ndarray, quats: np.ndarray) -> np.ndarray:
    """(9, N) float32: each Gaussian's axes times its scales, as a 3x3 matrix row by row."""
    shapes = np.empty((9, len(scales)), f32)
    for_spans(len(scales), SPAN, lambda a, b: _shape_matrices(scales, quats, a, b, shapes))
    return shapes


@kernel
def _shape_matrices(
    scales: np.ndarray, quats: np.ndarray, start: int, stop: int, shapes: np.ndarray
) -> None:
    for i in range(u64(start), u64(stop)):
        w, x, y, z = quats[i, 0], quats[i, 1], quats[i, 2], quats[i, 3]
        k = 2 / (w * w + x * x + y * y + z * z)
        a, b, c = scales[i, 0], scales[i, 1], scales[i, 2]
        shapes[0, i] = a * (1 - k * (y * y + z * z))
        shapes[1, i] = b * k * (x * y - w * z)
        shapes[2, i] = c * k * (x * z + w * y)
        shapes[3, i] = a * k * (x * y + w * z)
        shapes[4, i] = b * (1 - k * (x * x + z * z))
        shapes[5, i] = c * k * (y * z - w * x)
        shapes[6, i] = a * k * (x * z - w * y)
        shapes[7, i] = b * k * (y * z + w * x)
        shapes[8, i] = c * (1 - k * (x * x + y * y))


@kernel
def project(
    means: np.ndarray,  # (N, 3)
    shapes: np.ndarray,  # (9, N)
    opacities: np.ndarray,  # (N,)
    sh: np.ndarray,  # (N, K, 3)
    antialiased: bool,
    view: np.ndarray,  # (4, 4) float64, world to camera
    eye: np.ndarray,  # (3,) float64
    lens: np.ndarray,  # (6,) float64: fx, fy, cx, cy, width, height
    start: int,
    stop: int,
    ellipses: np.ndarray,  # out (N, FIELDS) float32
    boxes: np.ndarray,  # out (N, 4) uint16: first and last column, first and last row
    keys: np.ndarray,  # out (N,) uint64
    sources: np.ndarray,  # out (N,) uint32: each ellipse's row in the inputs
) -> int:
    """Fill the outputs from `start` on with the Gaussians that touch a pixel, and count them."""
    fx, fy, cx, cy, width, height = lens[0], lens[1], lens[2], lens[3], lens[4], lens[5]
    (left, right), (top, bottom) = tangents(fx, cx, width), tangents(fy, cy, height)
    r00, r01, r02, tx = view[0, 0], view[0, 1], view[0, 2], view[0, 3]
    r10, r11, r12, ty = view[1, 0], view[1, 1], view[1, 2], view[1, 3]
    r20, r21, r22, tz = view[2, 0], view[2, 1], view[2, 2], view[2, 3]
    end = u64(start)
    for i in range(u64(start), u64(stop)):
        mx, my, mz = means[i, 0], means[i, 1], means[i, 2]
        z = r20 * mx + r21 * my + r22 * mz + tz
        opacity = np.float64(opacities[i])
        if not (z >= NEAR and opacity >= MIN_ALPHA):
            continue
        inverse = 1 / z
        u = (r00 * mx + r01 * my + r02 * mz + tx) * inverse
        v = (r10 * mx + r11 * my + r12 * mz + ty) * inverse
        # The Jacobian's rows in world axes, then times the Gaussian's axes.
        cu, cv = min(max(u, left), right), min(max(v, top), bottom)
        a0, a1, a2 = times(shapes, i, r00 - cu * r20, r01 - cu * r21, r02 - cu * r22)
        b0, b1, b2 = times(shapes, i, r10 - cv * r20, r11 - cv * r21, r12 - cv * r22)
        gx, gy = fx * inverse, fy * inverse
        xx = gx * gx * (a0 * a0 + a1 * a1 + a2 * a2)
        xy = gx * gy * (a0 * b0 + a1 * b1 + a2 * b2)
        yy = gy * gy * (b0 * b0 + b1 * b1 + b2 * b2)
        x, y = fx * u + cx - 0.5, fy * v + cy - 0.5  # so that pixel centres are whole numbers
        reach = -2 * math.log(MIN_ALPHA)  # in variances, at full opacity
        outside_x, outside_y = max(-x, x - width, 0.0), max(-y, y - height, 0.0)
        if outside_x**2 > reach * (xx + _DILATION) or outside_y**2 > reach * (yy + _DILATION):
            continue
        sharp = max(xx * yy - xy * xy, 0.0)
        det = sharp + _DILATION * (xx + yy + _DILATION)
        xx, yy = xx + _DILATION, yy + _DILATION
        if antialiased:
            opacity *= math.sqrt(sharp / det)
        log_opacity = np.log2(f32(opacity))
        reach = (log_opacity - _LOG2_MIN_ALPHA) * (1 / HALF_LOG2_E)
        if not (reach > 0 and det < math.inf):
            continue
        half_x, half_y = np.sqrt(f32(reach * xx)), np.sqrt(f32(reach * yy))
        x0, x1 = max(np.ceil(x - half_x), 0.0), min(np.floor(x + half_x), width - 1)
        y0, y1 = max(np.ceil(y - half_y), 0.0), min(np.floor(y + half_y), height - 1)
        if not (x0 <= x1 and y0 <= y1):
            continue
        boxes[end, 0], boxes[end, 1] = np.int32(x0), np.int32(x1)
        boxes[end, 2], boxes[end, 3] = np.int32(y0), np.int32(y1)
        ellipses[end, X], ellipses[end, Y], ellipses[end, DEPTH] = x, y, z
        both = 1 / (det * yy)  # one division serves for two
        ellipses[end, ACROSS] = -HALF_LOG2_E * yy * yy * both
        ellipses[end, SKEW], ellipses[end, DOWN] = xy * det * both, -HALF_LOG2_E * det * both
        ellipses[end, LOG_OPACITY] = log_opacity
        red, green, blue = colour(sh, i, f32(mx - eye[0]), f32(my - eye[1]), f32(mz - eye[2]))
        ellipses[end, RED], ellipses[end, GREEN], ellipses[end, BLUE] = red, green, blue
        keys[end], sources[end] = sort_key(z, end), i
        end += u64(1)
    return int(np.int64(end)) - start


@inline
def tangents(focal: float, centre: float, side: float) -> tuple[float, float]:
    """The range of x/z, or of y/z, that the Jacobian is held to."""
    return -(centre + 0.15 * side) / focal, (1.15 * side - centre) / focal


@inline
def times(shapes: np.ndarray, i: int, x: float, y: float, z: float) -> Triple:
    """A row vector times Gaussian i's shape."""
    return (
        x * shapes[0, i] + y * shapes[3, i] + z * shapes[6, i],
        x * shapes[1, i] + y * shapes[4, i] + z * shapes[7, i],
        x * shapes[2, i] + y * shapes[5, i] + z * shapes[8, i],
    )
