"""SSIM and MS-SSIM with their maps: a separable filter over a ring of 11 rows, in float32.

It filters the pictures' sum and difference rather than the pictures. That needs four moments,
not five, and keeps 1 - SSIM accurate where it is small.
"""

import numpy as np

from ..image import Image
from ..jit import f32, inline, kernel
from ..parallel import for_spans
from .luma import LUMA, PLANE, halved, read_row
from .maps import Layer, lost_over_scales, mean_within, within
from .metric import EMPTY_MASK, Score

RADIUS = 5
_TAPS = 2 * RADIUS + 1
_CURVE = np.exp(-0.5 * (np.arange(-RADIUS, RADIUS + 1) / 1.5) ** 2)
BELL = (_CURVE / _CURVE.sum()).astype(f32)
_W0, _W1, _W2, _W3, _W4, _W5 = BELL[:6]
C1, C2 = 0.01**2, 0.03**2
_STRIP = 136  # rows a job

POWERS = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333)  # of the five scales, from the finest


def luma(reference: Image, test: Image, mask: np.ndarray | None) -> Score:
    return _measure(reference, test, mask, (LUMA,), RADIUS)


def rgb(reference: Image, test: Image, mask: np.ndarray | None) -> Score:
    return _measure(reference, test, mask, (0, 1, 2), 0)


def multi_scale(reference: Image, test: Image, mask: np.ndarray | None) -> Score:
    a, b, losses = reference, test, []
    for scale in range(len(POWERS)):
        if scale:
            a, b = halved(a), halved(b)
        lost = luma_loss(a, b, reference.peak, whole=scale == len(POWERS) - 1)
        losses.append(Layer.of_blocks(lost[RADIUS:-RADIUS, RADIUS:-RADIUS], 2**scale, RADIUS))
    means = np.array([1 - mean_within(layer, mask) for layer in losses])
    if np.isnan(means).any():
        return Score.empty("the mask lies too near the edge")

    def draw() -> np.ndarray:
        inner = lost_over_scales(losses, POWERS).values
        return within(np.pad(inner, RADIUS, constant_values=np.nan), mask)

    return Score(float(np.prod(np.maximum(means, 0) ** POWERS)), draw)


def luma_loss(
    a: Image | np.ndarray, b: Image | np.ndarray, peak: int, whole: bool = True
) -> np.ndarray:
    """(h, w) float32 1 - SSIM with zero padding, from two pictures or two (h, w) planes."""
    channel, shape = (LUMA, a.size[::-1]) if isinstance(a, Image) else (PLANE, a.shape)
    rows = [picture.rows() if isinstance(picture, Image) else picture for picture in (a, b)]
    lost = np.empty(shape, f32)

    def strip(top: int, end: int) -> None:
        _filter_strip(rows[0], rows[1], channel, peak, top, 1.0, False, whole, lost[top:end])

    for_spans(len(lost), _STRIP, strip)
    return lost


def _measure(
    reference: Image, test: Image, mask: np.ndarray | None, channels: tuple[int, ...], border: int
) -> Score:
    a, b = reference.rows(), test.rows()
    width, height = reference.size
    distortion, share = np.empty((height, width), f32), 1 / len(channels)

    def strip(top: int, bottom: int) -> tuple[float, int]:
        out = distortion[top:bottom]
        for i, channel in enumerate(channels):
            _filter_strip(a, b, channel, reference.peak, top, share, i > 0, True, out)
        out[: max(0, border - top)] = out[max(0, height - border - top) :] = np.nan
        out[:, :border] = out[:, width - border :] = np.nan
        if mask is not None:
            np.putmask(out, ~mask[top:bottom], np.nan)
        return _sum_known(out.reshape(-1))

    total, count = np.sum(for_spans(height, _STRIP, strip), axis=0)
    return Score(1 - total / count, distortion) if count else Score.empty(EMPTY_MASK)


@kernel
def _sum_known(values: np.ndarray) -> tuple[float, int]:
    total, count = 0.0, 0
    for i in range(len(values)):
        known = values[i] == values[i]
        total += values[i] if known else f32(0)
        count += known
    return total, count


@kernel
def _filter_strip(
    a: np.ndarray,  # (H, 3 W) samples, or a plane
    b: np.ndarray,
    channel: int,
    peak: int,
    top: int,
    share: float,
    add: bool,
    whole: bool,  # or only the term of contrast and structure
    out: np.ndarray,  # (h, W): the rows from `top` on get `share` of 1 - SSIM
) -> None:
    height, width = out.shape
    span = width + 2 * RADIUS
    pictures = np.zeros((2, span), f32)  # a row of each, between black borders
    moments = np.empty((4, span), f32)
    ring = np.empty((_TAPS, 4 * width), f32)
    means = np.empty((4, width), f32)
    unit, weight, lit = f32(1 / peak), f32(share), f32(whole)
    for step in range(height + 2 * RADIUS):
        y = top + step - RADIUS
        if 0 <= y < len(a):
            read_row(a[y], channel, pictures[0, RADIUS : RADIUS + width])
            read_row(b[y], channel, pictures[1, RADIUS : RADIUS + width])
        else:
            pictures[:] = 0
        for x in range(span):
            # Centred on mid-grey, so that the variance loses fewer digits.
            total = (pictures[0, x] + pictures[1, x]) * unit - f32(1)
            gap = (pictures[0, x] - pictures[1, x]) * unit
            moments[0, x], moments[1, x] = total, gap
            moments[2, x], moments[3, x] = total * total, gap * gap
        for k in range(4):
            _filter_across(moments[k], ring[step % _TAPS, k * width : (k + 1) * width])
        if step < 2 * RADIUS:
            continue
        _filter_down(ring, step + 1, means.reshape(-1))
        line = out[step - 2 * RADIUS]
        for x in range(width):
            level, offset = (means[0, x] + f32(1)) ** 2, means[1, x] ** 2
            contrast, noise = means[2, x] - means[0, x] ** 2, means[3, x] - offset
            # SSIM = (1 - 2 offset / light) (1 - 2 noise / texture)
            light, texture = level + offset + f32(2 * C1), contrast + noise + f32(2 * C2)
            offset *= lit
            lost = (
                f32(2) * (offset * texture + noise * (light - f32(2) * offset)) / (light * texture)
            )
            line[x] = weight * lost + (line[x] if add else f32(0))


@inline
def _filter_across(line: np.ndarray, out: np.ndarray) -> None:
    for x in range(len(out)):
        out[x] = (
            _W0 * (line[x] + line[x + 10])
            + _W1 * (line[x + 1] + line[x + 9])
            + _W2 * (line[x + 2] + line[x + 8])
            + _W3 * (line[x + 3] + line[x + 7])
            + _W4 * (line[x + 4] + line[x + 6])
            + _W5 * line[x + 5]
        )


@inline
def _filter_down(ring: np.ndarray, oldest: int, out: np.ndarray) -> None:
    r0, r10 = ring[oldest % _TAPS], ring[(oldest + 10) % _TAPS]
    r1, r9 = ring[(oldest + 1) % _TAPS], ring[(oldest + 9) % _TAPS]
    r2, r8 = ring[(oldest + 2) % _TAPS], ring[(oldest + 8) % _TAPS]
    r3, r7 = ring[(oldest + 3) % _TAPS], ring[(oldest + 7) % _TAPS]
    r4, r6 = ring[(oldest + 4) % _TAPS], ring[(oldest + 6) % _TAPS]
    r5 = ring[(oldest + 5) % _TAPS]
    for x in range(len(out)):
        out[x] = (
            _W0 * (r0[x] + r10[x])
            + _W1 * (r1[x] + r9[x])
            + _W2 * (r2[x] + r8[x])
            + _W3 * (r3[x] + r7[x])
            + _W4 * (r4[x] + r6[x])
            + _W5 * r5[x]
        )
