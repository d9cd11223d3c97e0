"""Finds the worst region of a distortion map."""

from typing import NamedTuple

import cv2
import numpy as np

_WORKING_SIDE = 160  # cells along the longer side


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int


def worst_region(distortion: np.ndarray) -> Box | None:
    """A box that follows the fault around the worst spot, up to half the picture a side."""
    size = np.array(distortion.shape[::-1])
    cells = np.maximum(1, np.rint(size * min(1, _WORKING_SIDE / size.max()))).astype(int)
    known = cv2.patchNaNs(distortion.copy(), 0)
    heat = cv2.resize(known, cells.tolist(), interpolation=cv2.INTER_AREA)
    heat = cv2.GaussianBlur(heat, (0, 0), cells.max() / 64)
    if not heat.max() > 0:
        return None
    row, col = np.unravel_index(heat.argmax(), heat.shape)
    usual = np.median(heat)
    hot = heat >= usual + 0.4 * (heat.max() - usual)
    _, labels, extents, _ = cv2.connectedComponentsWithStats(hot.astype(np.uint8))
    start, extent = extents[labels[row, col], :4].reshape(2, 2) * size / cells
    side = np.clip(extent + 0.02 * size.max(), np.minimum(0.08 * size.max(), size / 2), size / 2)
    spot = (np.array([col, row]) + 0.5) * size / cells
    centre = np.clip(start + extent / 2, spot - 0.4 * side, spot + 0.4 * side)
    corner = np.clip(centre - side / 2, 0, size - side)
    return Box(*corner.astype(int).tolist(), *np.ceil(side).astype(int).tolist())
