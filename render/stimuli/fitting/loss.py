"""The slopes of 3DGS's loss: L1 and, as `ssim-rgb` defines it, 1 - SSIM."""

from functools import partial

import cv2
import numpy as np

from ....core.jit import f32, kernel
from ....core.metrics.ssim import BELL, C1, C2, RADIUS
from ....core.parallel import for_spans
from .model import SSIM_SHARE, Lesson

_STRIP = 128  # rows a job


def loss_slopes(rgb: np.ndarray, lesson: Lesson) -> tuple[np.ndarray, float]:
    """(H, W, 3) by the picture's values; and its mean squared error within the mask."""
    out, mask = np.empty_like(rgb), lesson.mask
    blur = partial(
        cv2.sepFilter2D, ddepth=-1, kernelX=BELL, kernelY=BELL, borderType=cv2.BORDER_CONSTANT
    )

    def strip(top: int, bottom: int) -> float:
        first = max(0, top - 2 * RADIUS)  # two filters reach this far
        lines, own = slice(first, bottom + 2 * RADIUS), slice(top - first, bottom - first)
        y = np.divide(lesson.photo.samples[lines], lesson.photo.peak, dtype=f32)
        x = rgb[lines] if mask is None else np.where(mask[lines, :, None], rgb[lines], y)
        moments = [blur(plane) for plane in (x, y, x * x + y * y, x * y)]
        _by_moments(*(plane.reshape(-1) for plane in moments))
        parts = [x, y, *map(blur, moments[:3])]
        flat = (part[own].reshape(-1) for part in parts)
        error = _by_pixels(*flat, f32(1 / rgb.size), out[top:bottom].reshape(-1))  # pyright: ignore
        if mask is not None:
            out[top:bottom] *= mask[top:bottom, :, None]
        return error

    count = rgb.size if mask is None else 3 * np.count_nonzero(mask)
    return out, sum(for_spans(len(rgb), _STRIP, strip)) / max(count, 1)


@kernel
def _by_moments(mx: np.ndarray, my: np.ndarray, squares: np.ndarray, product: np.ndarray) -> None:
    """Replaces the first three by SSIM's slopes by the means of x, of x² and of xy."""
    for i in range(len(mx)):
        x, y, two = mx[i], my[i], f32(2)
        light, texture = x * x + y * y + f32(C1), squares[i] - x * x - y * y + f32(C2)
        a, b = two * x * y + f32(C1), two * (product[i] - x * y) + f32(C2)
        inverse = f32(1) / (light * texture)
        ssim = a * b * inverse
        mx[i] = two * inverse * (y * (b - a) + x * ssim * (light - texture))
        my[i], squares[i] = -ssim * light * inverse, two * a * inverse


@kernel
def _by_pixels(
    x: np.ndarray,
    y: np.ndarray,
    by_mean: np.ndarray,
    by_square: np.ndarray,
    by_product: np.ndarray,
    share: float,
    out: np.ndarray,
) -> float:
    error = f32(0)
    for i in range(len(x)):
        gap = x[i] - y[i]
        ssim = by_mean[i] + f32(2) * x[i] * by_square[i] + y[i] * by_product[i]
        sign = f32(gap > 0) - f32(gap < 0)
        out[i] = share * (f32(1 - SSIM_SHARE) * sign - f32(SSIM_SHARE) * ssim)
        error += gap * gap
    return error
