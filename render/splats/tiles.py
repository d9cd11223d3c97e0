"""Walks a band's Gaussians, front to back, in tiles that fit the processor's first cache.

A band is one job, and lists its Gaussians by tile a batch at a time, so memory stays small
however large they are, and a finished tile costs nothing more. Drawing, its slopes and blame
all take this walk, so they agree on which Gaussian gives how much to which pixel.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...core.jit import f32, inline, u64
from ...core.lanes import WIDTH, above, any_above, exp2, load, prefetch, ramp, spread, store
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
TILE_WIDTH = 64
MAX_ALPHA = 0.999
_BATCH = 8192
_MIN_TRANSMITTANCE = 1e-4

# A tile holds planes, whose rows are padded so that a vector may run past the tile's edge. The
# first is the transmittance, which a finished pixel keeps negated. The rest are the walker's.
ROW = TILE_WIDTH + WIDTH
_PLANE = TILE_HEIGHT * ROW
T, P0, P1, P2, P3, P4, P5, P6 = range(0, 8 * _PLANE, _PLANE)

Lanes = Any
Pixels = tuple[int, int, int, int]  # of a tile: first column, end column, first row, end row


@inline
def new_tiles(height: int, width: int, planes: int) -> np.ndarray:
    tiles = np.zeros(((width + TILE_WIDTH - 1) // TILE_WIDTH, (1 + planes) * _PLANE), f32)
    for tile in range(len(tiles)):
        for y in range(height):
            for x in range(min(TILE_WIDTH, width - tile * TILE_WIDTH)):
                tiles[tile, u64(y * ROW + T + x)] = 1
    return tiles


@inline
def tiles_of(planes: np.ndarray) -> np.ndarray:
    """Filled from the band's (h, W, planes) values."""
    height, width, count = planes.shape
    tiles = new_tiles(height, width, count)
    for tile in range(len(tiles)):
        for y in range(height):
            for plane in range(count):
                for x in range(min(TILE_WIDTH, width - tile * TILE_WIDTH)):
                    value = planes[y, u64(tile * TILE_WIDTH + x), plane]
                    tiles[tile, u64(y * ROW + P0 + plane * _PLANE + x)] = value
    return tiles


@inline
def walk(
    visit: Callable[..., None],  # (tile, pixels, ellipse, sums, entry), for each Gaussian in each
    tiles: np.ndarray,
    ellipses: np.ndarray,  # (N, FIELDS)
    rows: np.ndarray,  # (M,) the band's Gaussians, front to back
    boxes: np.ndarray,  # (M, 4) their boxes
    top: int,
    sums: np.ndarray | None,  # (M, ...) for `visit` to add to
) -> None:
    count = len(tiles)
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
            ahead = np.int64(rows[min(first + k + 16, len(rows) - 1)]) * FIELDS
            prefetch(ellipses, ahead)
            prefetch(ellipses, ahead + FIELDS - 1)
            row = rows[entry]
            for field in range(FIELDS):
                batch[k, field] = ellipses[row, field]
            for tile in range(boxes[entry, 0] // TILE_WIDTH, boxes[entry, 1] // TILE_WIDTH + 1):
                lists[u64(tile), lengths[u64(tile)]] = k
                lengths[u64(tile)] += u64(1)
        for tile in range(count):
            own, left, work = tiles[tile], tile * TILE_WIDTH, 0
            for place in range(lengths[tile] if unfinished[tile] else u64(0)):
                k = lists[tile, place]
                entry = u64(first + k)
                x0, x1 = max(boxes[entry, 0] - left, 0), min(boxes[entry, 1] - left + 1, TILE_WIDTH)
                y0, y1 = max(boxes[entry, 2] - top, 0), min(boxes[entry, 3] - top + 1, TILE_HEIGHT)
                visit(own, (x0, x1, y0, y1), _within(batch, k, left, top), sums, entry)
                work += (y1 - y0) * ((x1 - x0 + WIDTH - 1) // WIDTH)
                if work > 512:
                    work, unfinished[tile] = 0, _has_open_pixel(own)
                    if not unfinished[tile]:
                        break
        first += size


@inline
def offsets(ellipse: tuple[float, ...], x: int, y: int) -> tuple[Lanes, Lanes]:
    """From the Gaussian's middle to a tile's pixel and the seven to the right of it."""
    return ramp() + (f32(x) - ellipse[X]), spread(f32(y) - ellipse[Y])


@inline
def opacity_at(ellipse: tuple[float, ...], dx: Lanes, dy: Lanes) -> Lanes:
    slid = dx - dy * ellipse[SKEW]
    opacity = exp2(slid * slid * ellipse[ACROSS] + (dy * dy * ellipse[DOWN] + ellipse[LOG_OPACITY]))
    return above(opacity, MAX_ALPHA, MAX_ALPHA, opacity)


@inline
def cover(tile: np.ndarray, at: int, opacity: Lanes) -> Lanes:
    """Puts a Gaussian behind what eight pixels hold, and gives its weight in each."""
    before = load(tile, at + T)
    weight = above(MIN_ALPHA, opacity, 0.0, opacity) * before
    after = before - weight
    finished = above(0.0 - before, before, before, 0.0 - before)
    store(tile, at + T, above(after, _MIN_TRANSMITTANCE, after, finished))
    return above(after, _MIN_TRANSMITTANCE, weight, 0.0)


@inline
def _within(batch: np.ndarray, k: int, left: int, top: int) -> tuple[float, ...]:
    """Its FIELDS values, which then stay in registers, with X and Y from the tile's corner."""
    x, y = batch[k, X] - f32(left), batch[k, Y] - f32(top)
    shape = batch[k, ACROSS], batch[k, SKEW], batch[k, DOWN], batch[k, LOG_OPACITY]
    return (x, y, *shape, batch[k, RED], batch[k, GREEN], batch[k, BLUE], batch[k, DEPTH])


@inline
def _has_open_pixel(tile: np.ndarray) -> bool:
    for y in range(TILE_HEIGHT):
        for x in range(0, TILE_WIDTH, WIDTH):
            if any_above(load(tile, y * ROW + T + x), 0.0):
                return True
    return False
