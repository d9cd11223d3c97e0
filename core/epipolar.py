"""Epipolar slices: one line of pixels from each view along a row or a column of the grid.

A point draws a straight line in a slice, sloped by its disparity. Views that disagree bend it.
"""

import numpy as np

from .image import Image
from .light_field import LightField


def epipolar_slices(field: LightField, view: int, x: int, y: int) -> tuple[Image, Image]:
    """Through pixel (x, y) of a view: (cols, W) across the grid, and (H, rows) down it."""
    row, col = divmod(view, field.cols)
    across = [p.image().samples[y] for p in field.pictures[row * field.cols :][: field.cols]]
    down = [p.image().samples[:, x] for p in field.pictures[col :: field.cols]]
    return Image(np.stack(across), field.peak), Image(np.stack(down, axis=1), field.peak)
