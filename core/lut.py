"""Colour look-up tables, and the .cube files that hold them."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .errors import InputError
from .files import read_bytes
from .jit import inline, kernel

_LARGEST = {"LUT_1D_SIZE": 65536, "LUT_3D_SIZE": 256}


@dataclass(frozen=True, eq=False)
class Lut:
    table: np.ndarray  # float32: (N, 3) curves, or (N, N, N, 3) by blue, green and red
    domain: np.ndarray = field(default_factory=lambda: np.array([[0.0] * 3, [1.0] * 3]))  # (2, 3)

    def __call__(self, rgb: np.ndarray) -> np.ndarray:
        """(..., 3) values with white at 1, to float32. A cube is interpolated tetrahedrally."""
        low, high = self.domain
        side, colours = len(self.table), np.ascontiguousarray(rgb, np.float32).reshape(-1, 3)
        through = _through_curves if self.table.ndim == 2 else _through_cube
        out = np.empty_like(colours)
        through(self.table.reshape(-1, 3), side, low, (side - 1) / (high - low), colours, out)
        return out.reshape(rgb.shape)


@inline
def _place(value: float, low: float, gain: float, side: int) -> float:
    return min(max((value - low) * gain, 0.0), side - 1.0)


@kernel
def _through_curves(
    table: np.ndarray,
    side: int,
    low: np.ndarray,
    gain: np.ndarray,
    rgb: np.ndarray,
    out: np.ndarray,
) -> None:
    for i in range(len(rgb)):
        for c in range(3):
            place = _place(rgb[i, c], low[c], gain[c], side)
            x = min(int(place), side - 2)
            out[i, c] = table[x, c] + (place - x) * (table[x + 1, c] - table[x, c])


@kernel
def _through_cube(
    table: np.ndarray,
    side: int,
    low: np.ndarray,
    gain: np.ndarray,
    rgb: np.ndarray,
    out: np.ndarray,
) -> None:
    for i in range(len(rgb)):
        r = _place(rgb[i, 0], low[0], gain[0], side)
        g = _place(rgb[i, 1], low[1], gain[1], side)
        b = _place(rgb[i, 2], low[2], gain[2], side)
        x, y, z = min(int(r), side - 2), min(int(g), side - 2), min(int(b), side - 2)
        r, g, b = r - x, g - y, b - z
        # From the cell's darkest corner to its lightest, along the larger fractions first.
        most, least = max(r, g, b), min(r, g, b)
        middle = r + g + b - most - least
        first = 1 if r == most else side if g == most else side * side
        last = side * side if b == least else side if g == least else 1
        dark = x + side * (y + side * z)
        light = dark + 1 + side + side * side
        for c in range(3):
            out[i, c] = (
                (1 - most) * table[dark, c]
                + (most - middle) * table[dark + first, c]
                + (middle - least) * table[light - last, c]
                + least * table[light, c]
            )


def read_cube(path: Path) -> Lut:
    """One 1D or 3D table, in Adobe's or Resolve's form."""
    keys: dict[str, list[str]] = {}
    rows = []
    for line in read_bytes(path).decode("utf-8-sig", "replace").splitlines():
        if words := line.partition("#")[0].split():
            if words[0][0].isalpha():
                keys[words[0].upper()] = words[1:]
            else:
                rows.append(words)
    sizes = [key for key in _LARGEST if key in keys]
    if len(sizes) != 1:
        message = "must have either LUT_1D_SIZE or LUT_3D_SIZE. Export it as a single table."
        raise InputError(path, message)
    try:
        side, domain = int(keys[sizes[0]][0]), np.array([[0.0] * 3, [1.0] * 3])
        domain[:] = [keys.get("DOMAIN_MIN", domain[0]), keys.get("DOMAIN_MAX", domain[1])]
        if span := keys.get(sizes[0].replace("SIZE", "INPUT_RANGE")):
            domain[:] = np.array(span, float)[:, None]
        table = np.array(rows, np.float32).reshape(len(rows), 3)
    except (ValueError, IndexError) as error:
        message = "has a line that is not three numbers with decimal points. Export it again."
        raise InputError(path, message) from error
    shape = (side,) * (3 if "3D" in sizes[0] else 1)
    if not 2 <= side <= _LARGEST[sizes[0]] or len(table) != side ** len(shape):
        raise InputError(path, f"has {len(table)} rows for a size of {side}. Export it again.")
    if not (np.abs(table).max() < 2 and (domain[1] > domain[0]).all()):
        raise InputError(path, "does not hold values from 0 to 1. Export it with that range.")
    return Lut(table.reshape(*shape, 3), domain)
