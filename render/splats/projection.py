"""Gaussians to screen ellipses with colours, on the CPU."""

import math

import numpy as np

from ...core.jit import f32, inline, kernel, u64
from ...core.splats import SH_C0
from .order import NEAR, sort_key

# A projected Gaussian is a row of these. At an offset (dx, dy) pixels from (X, Y),
# alpha = 2 ^ (LOG_OPACITY + ACROSS (dx - SKEW dy)² + DOWN dy²). Unlike the usual conic,
# this form cancels nothing, so long thin Gaussians stay accurate in float32.
X, Y, ACROSS, SKEW, DOWN, LOG_OPACITY, RED, GREEN, BLUE, DEPTH, FIELDS = range(11)

MIN_ALPHA = 1 / 255
_DILATION = 0.3  # pixels²
_HALF_LOG2_E = 0.5 / math.log(2)
_LOG2_MIN_ALPHA = math.log2(MIN_ALPHA)


def shape_matrices(scales: np.ndarray, quats: np.ndarray) -> np.ndarray:
    """(9, N) float32: each Gaussian's axes times its scales, as a 3x3 matrix row by row."""
    shapes = np.empty((9, len(scales)), f32)
    _shape_matrices(scales, quats, shapes)
    return shapes


@kernel
def _shape_matrices(scales: np.ndarray, quats: np.ndarray, shapes: np.ndarray) -> None:
    for i in range(len(scales)):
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
) -> int:
    """Fill the outputs from `start` on with the Gaussians that touch a pixel, and count them."""
    fx, fy, cx, cy, width, height = lens[0], lens[1], lens[2], lens[3], lens[4], lens[5]
    left, right = -(cx + 0.15 * width) / fx, (1.15 * width - cx) / fx
    top, bottom = -(cy + 0.15 * height) / fy, (1.15 * height - cy) / fy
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
        a0, a1, a2 = _times(shapes, i, r00 - cu * r20, r01 - cu * r21, r02 - cu * r22)
        b0, b1, b2 = _times(shapes, i, r10 - cv * r20, r11 - cv * r21, r12 - cv * r22)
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
        reach = (log_opacity - _LOG2_MIN_ALPHA) / _HALF_LOG2_E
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
        ellipses[end, ACROSS] = -_HALF_LOG2_E * yy / det
        ellipses[end, SKEW], ellipses[end, DOWN] = xy * (1 / yy), -_HALF_LOG2_E * (1 / yy)
        ellipses[end, LOG_OPACITY] = log_opacity
        red, green, blue = _colour(sh, i, f32(mx - eye[0]), f32(my - eye[1]), f32(mz - eye[2]))
        ellipses[end, RED], ellipses[end, GREEN], ellipses[end, BLUE] = red, green, blue
        keys[end] = sort_key(z, end)
        end += u64(1)
    return int(np.int64(end)) - start


@inline
def _times(shapes: np.ndarray, i: int, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        x * shapes[0, i] + y * shapes[3, i] + z * shapes[6, i],
        x * shapes[1, i] + y * shapes[4, i] + z * shapes[7, i],
        x * shapes[2, i] + y * shapes[5, i] + z * shapes[8, i],
    )


@inline
def _add_bands(
    total: tuple[float, float, float], sh: np.ndarray, i: int, first: int, basis: tuple[float, ...]
) -> tuple[float, float, float]:
    red, green, blue = total
    for k in range(len(basis)):
        red += basis[k] * sh[i, first + k, 0]
        green += basis[k] * sh[i, first + k, 1]
        blue += basis[k] * sh[i, first + k, 2]
    return red, green, blue


@inline
def _colour(sh: np.ndarray, i: int, x: float, y: float, z: float) -> tuple[float, float, float]:
    """Real spherical harmonics in the direction (x, y, z), with 3DGS's signs."""
    total = _add_bands((f32(0.5), f32(0.5), f32(0.5)), sh, i, 0, (f32(SH_C0),))
    if sh.shape[1] > 1:
        inverse = f32(1) / np.sqrt(x * x + y * y + z * z)
        x, y, z = x * inverse, y * inverse, z * inverse
        k = f32(0.48860251)
        total = _add_bands(total, sh, i, 1, (-k * y, k * z, -k * x))
    if sh.shape[1] > 4:
        k, zonal = f32(1.09254843), f32(0.94617470) * z * z - f32(0.31539157)
        split = f32(0.54627422) * (x * x - y * y)
        total = _add_bands(total, sh, i, 4, (k * x * y, -k * y * z, zonal, -k * x * z, split))
    if sh.shape[1] > 9:
        xx, yy, zz = x * x, y * y, z * z
        tilt = f32(0.45704580) - f32(2.28522900) * zz
        third = (
            f32(-0.59004359) * y * (f32(3) * xx - yy),
            f32(2.89061144) * x * y * z,
            tilt * y,
            z * (f32(1.86588166) * zz - f32(1.11952900)),
            tilt * x,
            f32(1.44530572) * z * (xx - yy),
            f32(-0.59004359) * x * (xx - f32(3) * yy),
        )
        total = _add_bands(total, sh, i, 9, third)
    return max(total[0], f32(0)), max(total[1], f32(0)), max(total[2], f32(0))
