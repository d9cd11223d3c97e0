"""Gradient magnitude similarity deviation (Xue et al., 2014)."""

import math

import numpy as np

from ..image import Image
from ..jit import f32, inline, kernel
from ..parallel import for_spans
from .luma import halved
from .maps import Layer, coarse_mask, within
from .metric import Score

_STEADY = 170  # for 8-bit levels


def measure(reference: Image, test: Image, mask: np.ndarray | None) -> Score:
    width, height = (side // 2 for side in reference.size)
    a, b = halved(reference), halved(test)
    lost = np.empty((height, width), f32)
    steady = _STEADY * (3 * reference.peak / 255) ** 2  # the kernel leaves out Prewitt's 1/3
    sums = for_spans(height, 272, lambda top, end: _compare(a, b, steady, top, end, lost))
    layer = Layer.of_blocks(lost, 2)
    if mask is None:
        count, (total, squares) = lost.size, np.sum(sums, axis=0)
    else:
        inside = lost[coarse_mask(mask, layer) >= 0.5].astype(float)
        count, total, squares = inside.size, inside.sum(), np.square(inside).sum()
    if count < 2:
        return Score.empty("the mask is too small")
    variance = max(squares - total**2 / count, 0) / (count - 1)
    return Score(math.sqrt(variance), lambda: within(layer.on(reference.size), mask))


@kernel
def _compare(
    a: np.ndarray,  # planes, of at least the size of `lost`
    b: np.ndarray,
    steady: float,
    top: int,
    end: int,
    lost: np.ndarray,  # out (h, w): 1 - the similarity
) -> tuple[float, float]:
    height, width = lost.shape
    black, columns = np.zeros(width, f32), np.zeros((2, width + 2), f32)
    first, second = np.empty(width, f32), np.empty(width, f32)
    total = squares = 0.0
    for y in range(top, end):
        _gradients(a, y, height, black, columns, first)
        _gradients(b, y, height, black, columns, second)
        line = lost[y]
        for x in range(width):
            gap = first[x] - second[x]
            line[x] = gap * gap / (first[x] * first[x] + second[x] * second[x] + f32(steady))
            total += line[x]
            squares += np.float64(line[x]) ** 2
    return total, squares


@inline
def _gradients(
    plane: np.ndarray, y: int, height: int, black: np.ndarray, columns: np.ndarray, out: np.ndarray
) -> None:
    """One row of Prewitt magnitudes, with black beyond the edges."""
    above, own = plane[y - 1] if y else black, plane[y]
    below = plane[y + 1] if y + 1 < height else black
    sums, slopes = columns[0], columns[1]
    for x in range(len(out)):
        sums[x + 1], slopes[x + 1] = above[x] + own[x] + below[x], above[x] - below[x]
    for x in range(len(out)):
        across, down = sums[x] - sums[x + 2], slopes[x] + slopes[x + 1] + slopes[x + 2]
        out[x] = np.sqrt(across * across + down * down)
