"""MPEG's IV-PSNR and IV-SSIM, as QMIV 3.0 defines them.

Both forgive a shift of up to two pixels and a small change of colour. Each compares A with the
best matches in B, then B with those in A, and keeps the worse result.
"""

import threading
from typing import NamedTuple

import numpy as np

from ..color import stored_planes, to_ycbcr
from ..image import Image
from ..jit import f32, kernel, u32
from ..parallel import for_each, for_spans
from .maps import Layer, mean_within, within
from .metric import Score
from .psnr import decibels

_REACH = 2  # pixels
_SIDE = 2 * _REACH + 1
_SHARES = np.array([4, 1, 1]) / 6
_last = threading.local()  # a search that one of the two metrics made, for the other


class Match(NamedTuple):
    own: np.ndarray  # (3, H, W) uint16 Y, Cb, Cr
    found: np.ndarray  # the other picture's closest pixels
    offset: np.ndarray  # (3,) the other's mean less its own, within the limit


def psnr(reference: Image, test: Image, mask: np.ndarray | None) -> Score:
    counted = np.ones(reference.samples.shape[:2], bool) if mask is None else mask
    count, weights = int(np.count_nonzero(counted)), (_SHARES / reference.peak**2).astype(f32)

    def one_way(match: Match) -> tuple[float, np.ndarray]:
        errors = np.zeros(counted.shape, f32)
        sums = _squared_errors(*match, np.ascontiguousarray(counted), weights, errors)
        return float(_SHARES @ [decibels(total, count, reference.peak) for total in sums]), errors

    matches = _matches("psnr", reference, test, mask)
    value, errors = min(for_each(2, lambda i: one_way(matches[i])), key=lambda way: way[0])
    return Score(value, lambda: within(errors, mask))


def ssim(reference: Image, test: Image, mask: np.ndarray | None) -> Score:
    def one_way(match: Match) -> tuple[float, Layer]:
        lost = sum(
            share * _window_losses(own, found, offset, reference.peak)
            for own, found, offset, share in zip(*match, _SHARES, strict=True)
        )
        layer = Layer.of_blocks(np.asarray(lost), 4, 0.5)
        return 1 - mean_within(layer, mask), layer

    matches = _matches("ssim", reference, test, mask)
    value, layer = min(for_each(2, lambda i: one_way(matches[i])), key=lambda way: way[0])
    if np.isnan(value):
        return Score.empty("the mask is too small")
    return Score(value, lambda: within(layer.on(test.size), mask))


def _matches(user: str, reference: Image, test: Image, mask: np.ndarray | None) -> list[Match]:
    inputs, kept = (reference, test, mask), _last.__dict__.pop("search", None)
    if kept and kept[0] != user and all(a is b for a, b in zip(kept[1], inputs, strict=True)):
        return kept[2]
    a, b = stored_planes(reference, test) or for_each(2, lambda i: to_ycbcr((reference, test)[i]))
    where = True if mask is None else mask
    gaps = [y.mean(where=where) - x.mean(where=where) for x, y in zip(a, b, strict=True)]
    limit = int(reference.peak / 100 + 0.5)
    rounded = np.trunc(np.round(gaps, 9) + np.copysign(0.5, gaps))  # halves go away from zero
    offset = np.clip(rounded, -limit, limit).astype(np.int32)
    matches = [_search(a, b, offset, reference.peak), _search(b, a, -offset, reference.peak)]
    _last.search = user, inputs, matches
    return matches


def _search(own: np.ndarray, other: np.ndarray, offset: np.ndarray, peak: int) -> Match:
    padded = np.pad(other, ((0, 0), (_REACH, _REACH), (_REACH, _REACH)), "edge")
    found = np.empty_like(own)
    wide = np.int32 if peak < 2048 else np.int64  # whichever holds 32 times a distance

    def strip(top: int, end: int) -> None:
        _closest(own, padded, offset, top, end, np.empty((4, own.shape[2]), wide), found)

    for_spans(own.shape[1], 136, strip)
    return Match(own, found, offset)


@kernel
def _closest(
    own: np.ndarray,  # (3, H, W)
    padded: np.ndarray,  # (3, H + 4, W + 4)
    offset: np.ndarray,
    top: int,
    end: int,
    scratch: np.ndarray,  # (4, W) integers
    found: np.ndarray,  # out (3, H, W)
) -> None:
    whole, width = scratch.dtype.type, own.shape[2]
    luma, blue, red, best = scratch[0], scratch[1], scratch[2], scratch[3]
    for y in range(top, end):
        for c in range(3):
            for x in range(width):
                scratch[c, x] = own[c, y, x] + offset[c]
        best[:] = np.iinfo(scratch.dtype).max
        for row in range(_SIDE):
            lumas, blues, reds = padded[0, y + row], padded[1, y + row], padded[2, y + row]
            for x in range(width):
                least = best[x]
                for col in range(_SIDE):
                    dy, db = luma[x] - lumas[x + col], blue[x] - blues[x + col]
                    dr = red[x] - reds[x + col]
                    # With the place in its low bits, the first of equal distances is the least.
                    key = 128 * dy * dy + 32 * (db * db + dr * dr) + _SIDE * row + col
                    least = min(least, whole(key))
                best[x] = least
        for x in range(width):
            place = u32(best[x] & 31)
            down, across = u32(y + place // u32(_SIDE)), u32(x + place % u32(_SIDE))
            for c in range(3):
                found[c, y, x] = padded[c, down, across]


@kernel
def _squared_errors(
    own: np.ndarray,
    found: np.ndarray,
    offset: np.ndarray,
    mask: np.ndarray,  # (H, W)
    weights: np.ndarray,  # (3,) of the components in the map
    errors: np.ndarray,  # (H, W), added to
) -> np.ndarray:
    sums = np.zeros(3)
    for y in range(len(mask)):
        for c in range(3):
            a, b, counted, line = own[c, y], found[c, y], mask[y], errors[y]
            shift, weight, total = f32(offset[c]), weights[c], 0.0
            for x in range(len(line)):
                gap = f32(a[x]) + shift - f32(b[x]) if counted[x] else f32(0)
                line[x] += weight * gap * gap
                total += np.float64(gap) ** 2
            sums[c] += total
    return sums


@kernel
def _window_losses(own: np.ndarray, found: np.ndarray, offset: int, peak: int) -> np.ndarray:
    """1 - SSIM in each whole 8x8 window of two (H, W) planes, four pixels apart."""
    rows, cols = own.shape[0] // 4, own.shape[1] // 4
    lost = np.empty((rows - 1, cols - 1))
    columns, blocks = np.empty((4, 4 * cols)), np.empty((2, 4, cols))
    c1, c2 = (0.01 * peak) ** 2, (0.03 * peak) ** 2
    for row in range(rows):
        columns[:] = 0
        for y in range(4 * row, 4 * row + 4):
            for x in range(4 * cols):
                a = np.float64(own[y, x])
                b = min(max(np.float64(found[y, x]) - offset, 0.0), np.float64(peak))
                columns[0, x] += a
                columns[1, x] += b
                columns[2, x] += a * a + b * b
                columns[3, x] += a * b
        for k in range(4):
            line, sums = columns[k], blocks[row % 2, k]
            for x in range(cols):
                sums[x] = line[4 * x] + line[4 * x + 1] + line[4 * x + 2] + line[4 * x + 3]
        if row:
            both = (blocks[0] + blocks[1]) / 64
            for x in range(cols - 1):
                a, b = both[0, x] + both[0, x + 1], both[1, x] + both[1, x + 1]
                variances = both[2, x] + both[2, x + 1] - a * a - b * b
                covariance = both[3, x] + both[3, x + 1] - a * b
                similarity = (2 * a * b + c1) * (2 * covariance + c2)
                lost[row - 1, x] = 1 - similarity / ((a * a + b * b + c1) * (variances + c2))
    return lost
