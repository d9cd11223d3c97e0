"""Who drew what: sums over each Gaussian's pixels, and counts of each pixel's Gaussians."""

import numpy as np

from ...core.jit import f32, inline, kernel
from ...core.lanes import WIDTH, above, load, spread, store, total
from .cpu import Drawing
from .projection import BLUE, GREEN, RED
from .tiles import (
    P0,
    P1,
    P2,
    P3,
    P4,
    P5,
    P6,
    ROW,
    TILE_WIDTH,
    Lanes,
    Pixels,
    cover,
    new_tiles,
    offsets,
    opacity_at,
    tiles_of,
    walk,
)

UNCOUNTED = -1e30  # in the last of the planes of `faults`


def faults(drawing: Drawing, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(V,) rows of the Gaussians in view, each one's part of the squared error, and its gain.

    The gain is how far that error would fall if it alone were hidden. (H, W, 7) float32 `planes`
    hold the picture, its error, and the reference times that error or else UNCOUNTED.
    """
    sums, used = drawing.summed(_band_faults, planes, 2), drawing.used
    return drawing.sources[used], sums[used, 0], sums[used, 1]


def weights(drawing: Drawing, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(V,) rows, and their weights summed over the (H, W) bool mask and over all pixels."""
    sums, used = drawing.summed(_band_weights, mask[..., None].astype(f32), 2), drawing.used
    return drawing.sources[used], sums[used, 0], sums[used, 1]


def counts(drawing: Drawing) -> np.ndarray:
    """(H, W) float32: how many Gaussians are blended into each pixel."""
    found = np.empty(drawing.camera.size[::-1], f32)
    drawing.each_band(_band_counts, found)
    return found


@kernel
def _band_faults(
    ellipses: np.ndarray,
    rows: np.ndarray,
    boxes: np.ndarray,
    top: int,
    planes: np.ndarray,
    sums: np.ndarray,
) -> None:
    walk(_fault, tiles_of(planes), ellipses, rows, boxes, top, sums)


@inline
def _fault(
    tile: np.ndarray, pixels: Pixels, ellipse: tuple[float, ...], sums: np.ndarray, entry: int
) -> None:
    x, right, top, bottom = pixels
    part = gain = spread(f32(0))
    while x < right:
        (dx, dy), at = offsets(ellipse, x, top), top * ROW + x
        while at < bottom * ROW:
            opacity, due = opacity_at(ellipse, dx, dy), load(tile, at + P6)
            weight = above(due, UNCOUNTED, cover(tile, at, opacity), 0.0)
            odds = above(weight, 0.0, opacity / (1.0 - opacity), 0.0)
            part = part - weight * due
            part, gain = _channel(tile, at + P0, at + P3, weight * ellipse[RED], odds, part, gain)
            part, gain = _channel(tile, at + P1, at + P4, weight * ellipse[GREEN], odds, part, gain)
            part, gain = _channel(tile, at + P2, at + P5, weight * ellipse[BLUE], odds, part, gain)
            at, dy = at + ROW, dy + 1.0
        x += WIDTH
    sums[entry, 0] += total(part)
    sums[entry, 1] += total(gain)


@inline
def _channel(
    tile: np.ndarray, at: int, error_at: int, own: Lanes, odds: Lanes, part: Lanes, gain: Lanes
) -> tuple[Lanes, Lanes]:
    behind, error = load(tile, at) - own, load(tile, error_at)
    store(tile, at, behind)
    change = own - odds * behind  # the pixel as it is, less the pixel without this Gaussian
    return part + own * error, gain + change * (error + error - change)


@kernel
def _band_weights(
    ellipses: np.ndarray,
    rows: np.ndarray,
    boxes: np.ndarray,
    top: int,
    planes: np.ndarray,
    sums: np.ndarray,
) -> None:
    walk(_weigh, tiles_of(planes), ellipses, rows, boxes, top, sums)


@inline
def _weigh(
    tile: np.ndarray, pixels: Pixels, ellipse: tuple[float, ...], sums: np.ndarray, entry: int
) -> None:
    x, right, top, bottom = pixels
    inside = whole = spread(f32(0))
    while x < right:
        (dx, dy), at = offsets(ellipse, x, top), top * ROW + x
        while at < bottom * ROW:
            weight = cover(tile, at, opacity_at(ellipse, dx, dy))
            inside, whole = inside + weight * load(tile, at + P0), whole + weight
            at, dy = at + ROW, dy + 1.0
        x += WIDTH
    sums[entry, 0] += total(inside)
    sums[entry, 1] += total(whole)


@kernel
def _band_counts(
    ellipses: np.ndarray, rows: np.ndarray, boxes: np.ndarray, top: int, found: np.ndarray
) -> None:
    height, width = found.shape
    tiles = new_tiles(height, width, 1)
    walk(_count, tiles, ellipses, rows, boxes, top, None)
    for y in range(height):
        for x in range(width):
            found[y, x] = tiles[x // TILE_WIDTH, y * ROW + P0 + x % TILE_WIDTH]


@inline
def _count(tile: np.ndarray, pixels: Pixels, ellipse: tuple[float, ...], _: None, __: int) -> None:
    x, right, top, bottom = pixels
    while x < right:
        (dx, dy), at = offsets(ellipse, x, top), top * ROW + x
        while at < bottom * ROW:
            weight = cover(tile, at, opacity_at(ellipse, dx, dy))
            store(tile, at + P0, load(tile, at + P0) + above(weight, 0.0, 1.0, 0.0))
            at, dy = at + ROW, dy + 1.0
        x += WIDTH
