"""Colour conversion, and the affine fit of one picture's colours to another's."""

import cv2
import numpy as np

from .image import Image
from .jit import kernel

_LUMA = np.array([0.2126, 0.7152, 0.0722])
# BT.709, full range, with the chroma centred on 0.
RGB_TO_YCBCR = np.array([_LUMA, ((0, 0, 1) - _LUMA) / 1.8556, ((1, 0, 0) - _LUMA) / 1.5748])


def to_ycbcr(image: Image) -> np.ndarray:
    """(3, H, W) uint16 at the picture's own depth: its file's, or BT.709 in full range."""
    if image.ycbcr is not None:
        return image.ycbcr
    planes = np.empty((3, *image.size[::-1]), np.uint16)
    _to_planes(image.rows(), RGB_TO_YCBCR, image.peak, planes)
    return planes


def fit_moments(source: np.ndarray, target: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    """(4, 7) sums that a fit of (H, W, 3) float pictures needs. Those of many views add up."""
    counted = np.ones(source.shape[:2], bool) if mask is None else mask
    return _moments(source.reshape(-1, 3), target.reshape(-1, 3), counted.reshape(-1))


def solve_fit(moments: np.ndarray) -> np.ndarray:
    """(4, 3) least-squares matrix: target ≈ [r, g, b, 1] @ matrix."""
    return np.linalg.lstsq(moments[:, :4], moments[:, 4:], rcond=1e-12)[0]


def apply_fit(matrix: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    return cv2.transform(rgb, matrix.T)


@kernel
def _to_planes(rows: np.ndarray, matrix: np.ndarray, peak: int, planes: np.ndarray) -> None:
    for y in range(len(rows)):
        for c in range(3):
            (r, g, b), rgb, line = matrix[c], rows[y], planes[c, y]
            zero = 0.500001 + ((peak + 1) // 2 if c else 0)  # an exact half goes up on any machine
            for x in range(len(line)):
                level = r * rgb[3 * x] + g * rgb[3 * x + 1] + b * rgb[3 * x + 2] + zero
                line[x] = min(np.int32(level), np.int32(peak))


@kernel
def _moments(source: np.ndarray, target: np.ndarray, mask: np.ndarray) -> np.ndarray:
    sums = np.zeros((4, 7))
    for i in range(len(source)):
        if mask[i]:
            r, g, b = np.float64(source[i, 0]), np.float64(source[i, 1]), np.float64(source[i, 2])
            tr, tg, tb = (
                np.float64(target[i, 0]),
                np.float64(target[i, 1]),
                np.float64(target[i, 2]),
            )
            terms = r, g, b, np.float64(1), tr, tg, tb
            for row in range(4):
                for col in range(7):
                    sums[row, col] += terms[row] * terms[col]
    return sums
