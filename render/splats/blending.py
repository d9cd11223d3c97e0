"""Blends a band's Gaussians into colour, alpha and depth."""

import numpy as np

from ...core.jit import f32, inline, kernel
from ...core.lanes import WIDTH, load, store
from .projection import BLUE, DEPTH, GREEN, RED
from .tiles import (
    P0,
    P1,
    P2,
    P3,
    ROW,
    TILE_WIDTH,
    Pixels,
    T,
    cover,
    new_tiles,
    offsets,
    opacity_at,
    walk,
)


@kernel
def blend_band(
    ellipses: np.ndarray,
    rows: np.ndarray,
    boxes: np.ndarray,
    top: int,
    rgb: np.ndarray,  # out (h, W, 3): the band's part of the frame
    alpha: np.ndarray,  # out (h, W)
    depth: np.ndarray,  # out (h, W)
) -> None:
    height, width = alpha.shape
    tiles = new_tiles(height, width, 4)
    walk(_blend, tiles, ellipses, rows, boxes, top, None)
    for y in range(height):
        for tile in range(len(tiles)):
            left = tile * TILE_WIDTH
            _write_row(tiles[tile, y * ROW :], rgb[y, left:], alpha[y, left:], depth[y, left:])


@inline
def _blend(tile: np.ndarray, pixels: Pixels, ellipse: tuple[float, ...], _: None, __: int) -> None:
    x, right, top, bottom = pixels
    while x < right:
        (dx, dy), at = offsets(ellipse, x, top), top * ROW + x
        while at < bottom * ROW:
            weight = cover(tile, at, opacity_at(ellipse, dx, dy))
            store(tile, at + P0, load(tile, at + P0) + weight * ellipse[RED])
            store(tile, at + P1, load(tile, at + P1) + weight * ellipse[GREEN])
            store(tile, at + P2, load(tile, at + P2) + weight * ellipse[BLUE])
            store(tile, at + P3, load(tile, at + P3) + weight * ellipse[DEPTH])
            at, dy = at + ROW, dy + 1.0
        x += WIDTH


@inline
def _write_row(row: np.ndarray, rgb: np.ndarray, alpha: np.ndarray, depth: np.ndarray) -> None:
    for x in range(min(TILE_WIDTH, len(alpha))):
        rgb[x, 0], rgb[x, 1], rgb[x, 2] = row[P0 + x], row[P1 + x], row[P2 + x]
        alpha[x] = f32(1) - abs(row[T + x])
        depth[x] = row[P3 + x] / max(alpha[x], f32(1e-10))
