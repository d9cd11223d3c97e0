"""A Gaussian's colour from its spherical harmonics, with 3DGS's signs, and that colour's slopes."""

import numpy as np

from ...core.jit import f32, inline
from ...core.splats import SH_C0

Triple = tuple[float, float, float]

_A = f32(0.48860251)
_B, _B0, _B1 = f32(1.09254843), f32(0.94617470), f32(0.31539157)
_C3, _C2, _C0, _C1 = f32(0.59004359), f32(1.44530572), f32(1.86588166), f32(1.11952900)
_TILT0, _TILT1 = f32(0.45704580), f32(2.28522900)
_2, _3 = f32(2), f32(3)


@inline
def colour(sh: np.ndarray, i: int, x: float, y: float, z: float) -> Triple:
    """Of row i of (N, K, 3) coefficients, seen in the direction (x, y, z)."""
    total = _add((f32(0.5), f32(0.5), f32(0.5)), sh, i, 0, (f32(SH_C0),))
    if sh.shape[1] > 1:
        inverse = f32(1) / np.sqrt(x * x + y * y + z * z)
        x, y, z = x * inverse, y * inverse, z * inverse
        total = _add(total, sh, i, 1, _first(x, y, z))
    if sh.shape[1] > 4:
        total = _add(total, sh, i, 4, _second(x, y, z))
    if sh.shape[1] > 9:
        total = _add(total, sh, i, 9, _third(x, y, z))
    return max(total[0], f32(0)), max(total[1], f32(0)), max(total[2], f32(0))


@inline
def colour_slopes(
    sh: np.ndarray, i: int, direction: Triple, pull: Triple, out: np.ndarray, row: int
) -> Triple:
    """From a loss's slopes by the colour: those by the direction and, in `out[row]`, by `sh[i]`."""
    x, y, z = direction
    inverse = f32(1) / np.sqrt(x * x + y * y + z * z)
    x, y, z = x * inverse, y * inverse, z * inverse
    _spread(pull, out, row, 0, (f32(SH_C0),))
    dx = dy = dz = f32(0)
    if sh.shape[1] > 1:
        _spread(pull, out, row, 1, _first(x, y, z))
        dx, dy, dz = -_A * _by(sh, i, 3, pull), -_A * _by(sh, i, 1, pull), _A * _by(sh, i, 2, pull)
    if sh.shape[1] > 4:
        _spread(pull, out, row, 4, _second(x, y, z))
        a, b, c = _by(sh, i, 4, pull), _by(sh, i, 5, pull), _by(sh, i, 6, pull)
        d, e = _by(sh, i, 7, pull), _by(sh, i, 8, pull)
        dx += _B * (a * y - d * z + e * x)
        dy += _B * (a * x - b * z - e * y)
        dz += _2 * _B0 * c * z - _B * (b * y + d * x)
    if sh.shape[1] > 9:
        _spread(pull, out, row, 9, _third(x, y, z))
        a, b = -_3 * _C3 * _by(sh, i, 9, pull), _2 * _C2 * _by(sh, i, 10, pull)
        c, d, e = _by(sh, i, 11, pull), _by(sh, i, 12, pull), _by(sh, i, 13, pull)
        f, g = _C2 * _by(sh, i, 14, pull), -_3 * _C3 * _by(sh, i, 15, pull)
        tilt, split, cross = _TILT0 - _TILT1 * z * z, x * x - y * y, _2 * x * y
        dx += a * cross + b * y * z + e * tilt + _2 * f * x * z + g * split
        dy += a * split + b * x * z + c * tilt - _2 * f * y * z - g * cross
        dz += b * x * y - _2 * _TILT1 * z * (c * y + e * x) + d * (_3 * _C0 * z * z - _C1)
        dz += f * split
    along = dx * x + dy * y + dz * z  # which changes only the direction's length
    return (dx - along * x) * inverse, (dy - along * y) * inverse, (dz - along * z) * inverse


@inline
def _first(x: float, y: float, z: float) -> tuple[float, ...]:
    return -_A * y, _A * z, -_A * x


@inline
def _second(x: float, y: float, z: float) -> tuple[float, ...]:
    return _B * x * y, -_B * y * z, _B0 * z * z - _B1, -_B * x * z, _B / _2 * (x * x - y * y)


@inline
def _third(x: float, y: float, z: float) -> tuple[float, ...]:
    xx, yy, zz = x * x, y * y, z * z
    tilt = _TILT0 - _TILT1 * zz
    return (
        -_C3 * y * (_3 * xx - yy),
        _2 * _C2 * x * y * z,
        tilt * y,
        z * (_C0 * zz - _C1),
        tilt * x,
        _C2 * z * (xx - yy),
        -_C3 * x * (xx - _3 * yy),
    )


@inline
def _add(total: Triple, sh: np.ndarray, i: int, first: int, basis: tuple[float, ...]) -> Triple:
    red, green, blue = total
    for k in range(len(basis)):
        red += basis[k] * sh[i, first + k, 0]
        green += basis[k] * sh[i, first + k, 1]
        blue += basis[k] * sh[i, first + k, 2]
    return red, green, blue


@inline
def _spread(pull: Triple, out: np.ndarray, row: int, first: int, basis: tuple[float, ...]) -> None:
    for k in range(len(basis)):
        for channel in range(3):
            out[row, first + k, channel] = basis[k] * pull[channel]


@inline
def _by(sh: np.ndarray, i: int, k: int, pull: Triple) -> float:
    """The slope by one basis function's value."""
    return sh[i, k, 0] * pull[0] + sh[i, k, 1] * pull[1] + sh[i, k, 2] * pull[2]
