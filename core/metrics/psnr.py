"""PSNR and its squared-error map, in one pass over the samples."""

import math

import numpy as np

from ..color import RGB_TO_YCBCR, stored_planes
from ..image import Image
from ..jit import f32, kernel
from ..parallel import for_spans
from .metric import Score


def rgb(reference: Image, test: Image, mask: np.ndarray | None) -> Score:
    sums, pixels, errors = _errors(reference, test, mask, np.eye(3), np.full(3, 1 / 3))
    return Score(decibels(sums.sum(), 3 * pixels, reference.peak), errors)


def ycbcr(
    weights: tuple[int, int, int], reference: Image, test: Image, mask: np.ndarray | None
) -> Score:
    shares = np.divide(weights, sum(weights))
    matrix = RGB_TO_YCBCR
    if planes := stored_planes(reference, test):
        reference, test = (Image(np.dstack([*own]), test.peak) for own in planes)
        matrix = np.eye(3)
    sums, pixels, errors = _errors(reference, test, mask, matrix, shares)
    if (faulty := shares * (sums >= 1)).any():  # a grey picture's chroma has no true PSNR
        shares = faulty / faulty.sum()
    return Score(
        float(shares @ [decibels(total, pixels, reference.peak) for total in sums]), errors
    )


def decibels(squares: float, count: int, peak: int) -> float:
    """A sum of squares under 1 counts as 1, as in MPEG's QMIV, so the result is finite."""
    return 10 * math.log10(peak**2 * count / max(squares, 1))


def _errors(
    reference: Image, test: Image, mask: np.ndarray | None, matrix: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, int, np.ndarray]:
    """Each component's (3,) sum of squares, the pixels counted, and the (H, W) map."""
    errors = np.empty(reference.samples.shape[:2], f32)
    a, b = reference.rows(), test.rows()
    counted = np.ones((1, reference.size[0]), bool) if mask is None else np.ascontiguousarray(mask)
    weights = matrix.astype(f32), (shares / reference.peak**2).astype(f32)
    sums = for_spans(
        len(a), 256, lambda top, end: _sum_squares(a, b, counted, *weights, top, end, errors)
    )
    return (
        np.sum(sums, axis=0),
        errors.size if mask is None else int(np.count_nonzero(mask)),
        errors,
    )


@kernel
def _sum_squares(
    a: np.ndarray,  # (H, 3 W) samples
    b: np.ndarray,
    mask: np.ndarray,  # (H, W), or (1, W) for all rows
    matrix: np.ndarray,  # (3, 3) RGB to the components
    shares: np.ndarray,  # (3,) the components' weights in the map
    top: int,
    bottom: int,
    errors: np.ndarray,  # out (H, W)
) -> tuple[float, float, float]:
    width = errors.shape[1]
    gaps = np.empty(3 * width, f32)
    (m00, m01, m02), (m10, m11, m12), (m20, m21, m22) = matrix
    share0, share1, share2 = shares
    sum0 = sum1 = sum2 = 0.0
    for y in range(top, bottom):
        line_a, line_b, counted, out = a[y], b[y], mask[y % len(mask)], errors[y]
        for i in range(3 * width):
            gaps[i] = f32(line_a[i]) - f32(line_b[i])
        for x in range(width):
            red, green, blue = gaps[3 * x], gaps[3 * x + 1], gaps[3 * x + 2]
            keep = f32(1) if counted[x] else f32(0)
            e0 = (keep * (m00 * red + m01 * green + m02 * blue)) ** 2
            e1 = (keep * (m10 * red + m11 * green + m12 * blue)) ** 2
            e2 = (keep * (m20 * red + m21 * green + m22 * blue)) ** 2
            sum0, sum1, sum2 = sum0 + e0, sum1 + e1, sum2 + e2
            out[x] = share0 * e0 + share1 * e1 + share2 * e2 if counted[x] else f32(np.nan)
    return sum0, sum1, sum2
