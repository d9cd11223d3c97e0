"""Slow and obvious versions of the metrics that have kernels of their own."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter


def ms_ssim(a, b, peak):
    """Of two (H, W, 3) pictures, after Wang's msssim.m."""
    x, y = ((p.astype(np.int64) @ (299, 587, 114) + 500) // 1000 / peak for p in (a, b))
    result = 1
    for scale, power in enumerate((0.0448, 0.2856, 0.3001, 0.2363, 0.1333)):
        mx, my, xx, yy, xy = (
            gaussian_filter(p, 1.5, radius=5)[5:-5, 5:-5] for p in (x, y, x * x, y * y, x * y)
        )
        term = (2 * (xy - mx * my) + 0.03**2) / (xx + yy - mx**2 - my**2 + 0.03**2)
        if scale == 4:
            term *= (2 * mx * my + 0.01**2) / (mx**2 + my**2 + 0.01**2)
        result *= max(term.mean(), 0) ** power
        x, y = (np.pad(p, (0, 1), "edge") for p in (x, y))
        x, y = (sliding_window_view(p, (2, 2))[::2, ::2].mean((2, 3)) for p in (x, y))
    return result


def immersive(a, b, peak):
    """IV-PSNR and IV-SSIM of two (3, H, W) YCbCr pictures."""
    a, b = a.astype(np.int64), b.astype(np.int64)
    gap, limit = (b - a).mean((1, 2)), np.floor(0.01 * peak + 0.5)
    offset = np.clip(np.sign(gap) * np.floor(np.abs(gap) + 0.5), -limit, limit)
    offset = offset.astype(np.int64)[:, None, None]
    return np.minimum(_one_way(a, b, offset, peak), _one_way(b, a, -offset, peak))


def _one_way(a, b, offset, peak):
    _, height, width = a.shape
    padded, target = np.pad(b, ((0, 0), (2, 2), (2, 2)), "edge"), a + offset
    least, found = np.full((height, width), np.iinfo(np.int64).max), np.zeros_like(a)
    for row, col in np.ndindex(5, 5):
        other = padded[:, row : row + height, col : col + width]
        squares = (target - other) ** 2
        distance = 4 * squares[0] + squares[1] + squares[2]
        found = np.where(distance < least, other, found)
        least = np.minimum(distance, least)
    errors = np.maximum(((target - found) ** 2).sum((1, 2)), 1)
    psnr = 10 * np.log10(peak**2 * height * width / errors)

    x, y = a.astype(float), np.clip(found - offset, 0, peak).astype(float)
    mx, my, xx, yy, xy = (
        sliding_window_view(p, (8, 8), (1, 2))[:, ::4, ::4].mean((3, 4))
        for p in (x, y, x * x, y * y, x * y)
    )
    c1, c2 = (0.01 * peak) ** 2, (0.03 * peak) ** 2
    ssim = (2 * mx * my + c1) * (2 * (xy - mx * my) + c2)
    ssim /= (mx**2 + my**2 + c1) * (xx + yy - mx**2 - my**2 + c2)
    return np.array([psnr, ssim.mean((1, 2))]) @ (4, 1, 1) / 6
