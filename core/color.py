"""Colour conversion, and the affine fit of one picture's colours to another's."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from .image import Image, sample_type
from .jit import kernel


def _to_ycbcr(red: float, blue: float) -> np.ndarray:
    luma = np.array([red, 1 - red - blue, blue])
    return np.array([luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)])


# In full range, with the chroma centred on 0.
_MATRICES = {"bt709": _to_ycbcr(0.2126, 0.0722), "bt601": _to_ycbcr(0.299, 0.114)}
RGB_TO_YCBCR = _MATRICES["bt709"]


class Coding(NamedTuple):
    """How YCbCr planes stand for RGB."""

    matrix: str  # bt709 or bt601
    full: bool  # or in the limited range of video
    peak: int

    def __str__(self) -> str:
        return f"BT.{self.matrix[2:]} in {'full' if self.full else 'limited'} range"

    def to_rgb(self) -> np.ndarray:
        """(3, 4) affine map from the samples to RGB with white at 1."""
        unit = (self.peak + 1) / 256
        spans = np.full(3, self.peak) if self.full else unit * np.array([219, 224, 224])
        linear = np.linalg.inv(_MATRICES[self.matrix]) / spans
        return np.column_stack([linear, -linear @ (0 if self.full else 16, 128, 128) * unit])

    def image(self, planes: Sequence[np.ndarray], size: tuple[int, int], peak: int = 0) -> Image:
        """The top left part of Y, Cb and Cr, or of Y alone. `peak` is the RGB's, if it differs."""
        (width, height), peak, unit = size, peak or self.peak, (self.peak + 1) / 256
        luma, *chroma = planes
        ycbcr = np.full((3, height, width), 128 * unit, np.uint16)
        smooth = np.full((height, width, 3), 128 * unit, np.float32)
        for channel, plane in enumerate((luma, *chroma)):
            down, across = (
                round(whole / own) for whole, own in zip(luma.shape, plane.shape, strict=True)
            )
            repeated = widened = plane
            if down * across > 1:
                repeated = plane.repeat(down, 0).repeat(across, 1)
                widened = cv2.resize(plane.astype(np.float32), None, None, across, down)
            ycbcr[channel], smooth[..., channel] = (
                repeated[:height, :width],
                widened[:height, :width],
            )
        levels = cv2.transform(smooth, peak * self.to_rgb())
        samples = np.rint(levels.clip(0, peak, out=levels), out=levels).astype(sample_type(peak))
        return Image(samples, peak, ycbcr, self) if peak == self.peak else Image(samples, peak)


def stored_planes(a: Image, b: Image) -> tuple[np.ndarray, np.ndarray] | None:
    """Both files' own (3, H, W) YCbCr, if they hold it in one coding."""
    if a.ycbcr is None or b.ycbcr is None or a.coding != b.coding:
        return None
    return a.ycbcr, b.ycbcr


def to_ycbcr(image: Image) -> np.ndarray:
    """(3, H, W) uint16 at the picture's own depth: BT.709, full range, rounded."""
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
