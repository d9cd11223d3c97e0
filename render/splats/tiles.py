"""Blends projected Gaussians, front to back, in tiles that fit the processor's first cache.

Gaussians are first listed by band (a row of tiles). A band is one job, and lists its Gaussians
by tile a batch at a time, so memory stays small however large they are, and a finished tile
costs nothing more.
"""

import numpy as np

from ...core.jit import f32, inline, kernel, u64
from .lanes import WIDTH, above, any_above, exp2, load, prefetch, ramp, store
from .projection import (
    ACROSS,
    BLUE,
    DEPTH,
    DOWN,
    FIELDS,
    GREEN,
    LOG_OPACITY,
    MIN_ALPHA,
    RED,
    SKEW,
    X,
    Y,
)

TILE_HEIGHT = 16
_TILE_WIDTH = 32
_BATCH = 8192
_MAX_ALPHA = 0.999
_MIN_TRANSMITTANCE = 1e-4

# A tile's row holds five planes, each padded so that a vector may run past the tile's edge.
# A finished pixel keeps its transmittance, negated.
_PLANE = _TILE_WIDTH + WIDTH
_T, _R, _G, _B, _Z, _ROW = range(0, 6 * _PLANE, _PLANE)


@kernel
def count_bands(
    order: np.ndarray, boxes: np.ndarray, sorted_boxes: np.ndarray, counts: np.ndarray
) -> None:
    """Copy the (N, 4) boxes into drawing order, and count those that touch each band."""
    whole, out = boxes.view(np.uint64), sorted_boxes.view(np.uint64)
    for k in range(len(order)):
        out[k, 0] = whole[order[k], 0]
    steps = np.zeros(len(counts) + 1, np.int64)
    for k in range(len(order)):
        steps[u64(sorted_boxes[k, 2] // TILE_HEIGHT)] += 1
        steps[u64(sorted_boxes[k, 3] // TILE_HEIGHT + 1)] -= 1
    running = 0
    for band in range(len(counts)):
        running += steps[band]
        counts[band] = running


@kernel
def fill_bands(
    order: np.ndarray,
    sorted_boxes: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    boxes: np.ndarray,
) -> None:
    """Write each Gaussian's row and box into its bands' lists, from `starts` on."""
    cursors = starts.astype(np.uint64)
    whole, out = sorted_boxes.view(np.uint64), boxes.view(np.uint64)
    for k in range(len(order)):
        for band in range(sorted_boxes[k, 2] // TILE_HEIGHT, sorted_boxes[k, 3] // TILE_HEIGHT + 1):
            place = cursors[u64(band)]
            rows[place], out[place, 0] = order[k], whole[k, 0]
            cursors[u64(band)] = place + u64(1)


@kernel
def blend_band(
    ellipses: np.ndarray,  # (N, FIELDS)
    rows: np.ndarray,  # (M,) the band's Gaussians, front to back
    boxes: np.ndarray,  # (M, 4) their boxes
    top: int,
    rgb: np.ndarray,  # out (h, W, 3): the band's part of the frame
    alpha: np.ndarray,  # out (h, W)
    depth: np.ndarray,  # out (h, W)
) -> None:
    height, width = alpha.shape
    count = (width + _TILE_WIDTH - 1) // _TILE_WIDTH
    tiles = np.zeros((count, TILE_HEIGHT * _ROW), f32)
    for tile in range(count):
        for y in range(height):
            for x in range(min(_TILE_WIDTH, width - tile * _TILE_WIDTH)):
                tiles[tile, u64(y * _ROW + _T + x)] = 1
    lists = np.empty((count, _BATCH + 32), np.uint16)  # the extra keeps rows off one cache set
    lengths = np.zeros(count, np.uint64)
    batch = np.empty((_BATCH, FIELDS), f32)
    unfinished = np.ones(count, np.bool_)
    first, size = 0, 512  # large Gaussians may finish the band early, so batches start small
    while first < len(rows) and unfinished.any():
        size = min(2 * size, _BATCH, len(rows) - first)
        lengths[:] = 0
        for k in range(size):
            entry = u64(first + k)
            prefetch(ellipses, np.int64(rows[min(first + k + 16, len(rows) - 1)]) * FIELDS)
            prefetch(
                ellipses, np.int64(rows[min(first + k + 16, len(rows) - 1)]) * FIELDS + FIELDS - 1
            )
            row = rows[entry]
            for field in range(FIELDS):
                batch[k, field] = ellipses[row, field]
            for tile in range(boxes[entry, 0] // _TILE_WIDTH, boxes[entry, 1] // _TILE_WIDTH + 1):
                lists[u64(tile), lengths[u64(tile)]] = k
                lengths[u64(tile)] += u64(1)
        for tile in range(count):
            if unfinished[tile] and lengths[tile]:
                listed = lists[tile, : lengths[tile]]
                left = tile * _TILE_WIDTH
                unfinished[tile] = _blend_tile(tiles[tile], left, top, batch, boxes[first:], listed)
        first += size
    for y in range(height):
        for tile in range(count):
            left = tile * _TILE_WIDTH
            _write_row(tiles[tile, y * _ROW :], rgb[y, left:], alpha[y, left:], depth[y, left:])


@inline
def _blend_tile(
    tile: np.ndarray, left: int, top: int, batch: np.ndarray, boxes: np.ndarray, listed: np.ndarray
) -> bool:
    """Returns False once every pixel is finished."""
    work = 0
    for k in listed:
        x0, x1 = max(boxes[k, 0] - left, 0), min(boxes[k, 1] - left + 1, _TILE_WIDTH)
        y0, y1 = max(boxes[k, 2] - top, 0), min(boxes[k, 3] - top + 1, TILE_HEIGHT)
        across, skew, down = batch[k, ACROSS], batch[k, SKEW], batch[k, DOWN]
        red, green, blue, z = batch[k, RED], batch[k, GREEN], batch[k, BLUE], batch[k, DEPTH]
        log_opacity = batch[k, LOG_OPACITY]
        x = x0
        while x < x1:
            dx = ramp() + (f32(left + x) - batch[k, X])
            dy = ramp() * 0.0 + (f32(top + y0) - batch[k, Y])
            at, end = y0 * _ROW + x, y1 * _ROW
            while at < end:
                slid = dx - dy * skew
                opacity = exp2(slid * slid * across + (dy * dy * down + log_opacity))
                opacity = above(opacity, _MAX_ALPHA, _MAX_ALPHA, opacity)
                before = load(tile, at + _T)
                weight = above(MIN_ALPHA, opacity, 0.0, opacity) * before
                after = before - weight
                finished = above(0.0 - before, before, before, 0.0 - before)
                store(tile, at + _T, above(after, _MIN_TRANSMITTANCE, after, finished))
                weight = above(after, _MIN_TRANSMITTANCE, weight, 0.0)
                store(tile, at + _R, load(tile, at + _R) + weight * red)
                store(tile, at + _G, load(tile, at + _G) + weight * green)
                store(tile, at + _B, load(tile, at + _B) + weight * blue)
                store(tile, at + _Z, load(tile, at + _Z) + weight * z)
                at, dy = at + _ROW, dy + 1.0
            work += y1 - y0
            x += WIDTH
        if work > 256:
            if not _has_open_pixel(tile):
                return False
            work = 0
    return True


@inline
def _has_open_pixel(tile: np.ndarray) -> bool:
    for y in range(TILE_HEIGHT):
        for x in range(0, _TILE_WIDTH, WIDTH):
            if any_above(load(tile, y * _ROW + _T + x), 0.0):
                return True
    return False


@inline
def _write_row(row: np.ndarray, rgb: np.ndarray, alpha: np.ndarray, depth: np.ndarray) -> None:
    for x in range(min(_TILE_WIDTH, len(alpha))):
        rgb[x, 0], rgb[x, 1], rgb[x, 2] = row[_R + x], row[_G + x], row[_B + x]
        alpha[x] = f32(1) - abs(row[_T + x])
        depth[x] = row[_Z + x] / max(alpha[x], f32(1e-10))
