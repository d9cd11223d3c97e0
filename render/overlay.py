"""Heatmaps, differences and depth: drawn over a frame's pixels, never into the frame."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ..core.frame import Frame
from ..core.image import Image
from ..core.jit import kernel
from ..core.metrics import Scale
from ..core.parallel import for_spans

Limits = tuple[float, float]  # the scores at the cold and at the hot end

DIFFERENCE_GAIN = 5
GREYS = np.repeat(np.arange(256, dtype=np.uint8)[:, None], 3, axis=1)
# (256, 3) uint8. Inferno is perceptually uniform, and hotter is worse.
RAMP = cv2.applyColorMap(GREYS[:, :1], cv2.COLORMAP_INFERNO)[:, 0, ::-1].copy()
_UNDER_HEAT = 0.5  # the picture's brightness where nothing is wrong
_UNMEASURED = 0.2
HATCH = 150  # grey
_HIGHLIGHT = (79, 224, 255)


def map_limits(scale: Scale, distortion: np.ndarray) -> Limits:
    """Limits that spread one map over the whole ramp."""
    some = distortion[::3, ::3]
    if not (some := some[some > 0]).size or np.ptp(ends := np.percentile(some, [5, 99.5])) <= 0:
        return scale.limits
    best, worst = scale.from_distortion(ends)
    return float(best), float(worst)


def ramp_index(values: ArrayLike, limits: Limits) -> np.ndarray:
    heat = (np.asarray(values, np.float64) - limits[0]) / (limits[1] - limits[0])
    return np.rint(255 * np.clip(np.nan_to_num(heat), 0, 1)).astype(np.intp)


def for_display(image: Image) -> np.ndarray:
    """(H, W, 3) uint8."""
    return Frame(image).quantised(255).samples


def difference(reference: Image, test: Image) -> np.ndarray:
    """(H, W, 3) uint8: the absolute difference, amplified."""
    gap = cv2.absdiff(reference.samples, test.samples)
    return cv2.convertScaleAbs(gap, alpha=DIFFERENCE_GAIN * 255 / reference.peak)


def grey(values: np.ndarray) -> np.ndarray:
    """(H, W, 3) uint8 from (H, W) values between 0 and 1."""
    return cv2.cvtColor(cv2.convertScaleAbs(values, alpha=255), cv2.COLOR_GRAY2RGB)


def depth(z: np.ndarray) -> tuple[np.ndarray, Limits]:
    """Near is bright, and empty is black. Also gives the farthest and the nearest depth shown."""
    some = z[::3, ::3]
    near, far = np.percentile(some[some > 0], [1, 99]).tolist() if some.any() else (0, 1)
    level = np.clip((far - z) / max(far - near, 1e-9), 0, 1)
    return grey((0.1 + 0.9 * level) * (z > 0)), (far, near)


def heatmap(
    picture: np.ndarray, distortion: np.ndarray, scale: Scale, limits: Limits
) -> np.ndarray:
    """(H, W, 3) uint8: heat over a grey copy of the uint8 picture, which it hides as it grows."""
    luma = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).reshape(-1)
    bits, table = distortion.reshape(-1).view(np.uint32), _palette(scale, limits)
    out = np.empty((len(luma), 3), np.uint8)
    for_spans(len(luma), 1 << 19, lambda a, b: _paint(luma[a:b], bits[a:b], table, out[a:b]))
    return out.reshape(picture.shape)


def hatch(picture: np.ndarray, where: np.ndarray) -> None:
    """Draws stripes into the uint8 picture, where (H, W) is true."""
    height, width = where.shape
    pitch = max(6, max(height, width) // 90)
    line = np.arange(height + width) % pitch < max(1, pitch // 4)
    stripes = np.lib.stride_tricks.sliding_window_view(line, width)[:height]
    cv2.copyTo(np.full_like(picture, HATCH), (where & stripes).view(np.uint8), picture)


def highlighted(picture: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Tinted as far as (H, W) weights say, and outlined, so that even a faint Gaussian shows."""
    share = np.minimum(weights, 0.25) * np.float32(1.6)
    tinted = cv2.blendLinear(picture, np.full_like(picture, _HIGHLIGHT), 1 - share, share)
    outlines = cv2.findContours(
        (weights > 0.01).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )[0]
    return cv2.drawContours(tinted, outlines, -1, _HIGHLIGHT)


@lru_cache(8)
def _palette(scale: Scale, limits: Limits) -> np.ndarray:
    """(65536, 4) colour and the picture's share of 256, by the top 16 bits of a distortion."""
    with np.errstate(invalid="ignore"):
        middles = (
            (np.arange(1 << 16, dtype=np.uint32) << 16 | 0x8000).view(np.float32).astype(float)
        )
        index = ramp_index(scale.from_distortion(middles), limits)
    share = _UNDER_HEAT * np.clip(1 - index / 128, 0, 1)
    table = np.column_stack([RAMP[index], 256 * share]).astype(np.uint8)
    table[np.isnan(middles)] = 0, 0, 0, 256 * _UNMEASURED
    return table


@kernel
def _paint(luma: np.ndarray, bits: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(luma)):
        entry = bits[i] >> np.uint32(16)
        under = (luma[i] * table[entry, 3]) >> np.uint64(8)
        for channel in range(3):
            out[i, channel] = min(table[entry, channel] + under, np.uint64(255))
