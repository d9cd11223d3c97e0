"""Where each view stands on the map that the window and the report draw."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .camera import Camera, unit
from .comparison import Comparison
from .orbit import upright


class ViewMap(NamedTuple):
    """Lengths are in marks: a view is a square or a disc of width 1."""

    centres: np.ndarray  # (N, 2) x right, y down
    extent: tuple[float, float]  # width, height
    headings: np.ndarray | None  # (N, 2) where the cameras look, seen from above; None for tiles


def view_map(comparison: Comparison, more: Sequence[Camera] = ()) -> ViewMap:
    """With `more` cameras after the views."""
    count = len(comparison)
    if comparison.grid is not None or not comparison.cameras:
        cols = math.ceil(math.sqrt(count)) if comparison.grid is None else comparison.grid.cols
        rows, columns = np.divmod(np.arange(count), cols)
        field = comparison.field
        between = [field.offset_of(camera) + field.reach for camera in more] if field else []
        return ViewMap(
            np.vstack([np.column_stack([columns, rows]), *between]) + 0.5,
            (cols, -(-count // cols)),
            None,
        )
    cameras, up = (*comparison.cameras, *more), upright(comparison.cameras)
    right = min(cameras[0].rotation[:2], key=lambda axis: abs(axis @ up))
    right = unit(right - (right @ up) * up)
    ground = np.array([right, np.cross(right, up)])  # the first camera looks up the map
    places = np.array([camera.position for camera in cameras]) @ ground.T
    places -= places.min(axis=0)
    places *= np.clip(2.4 * math.sqrt(count), 14, 60) / (places.max() or 1)
    headings = np.array([camera.rotation[2] for camera in cameras]) @ ground.T
    width, height = (places.max(axis=0) + 2.4).tolist()
    return ViewMap(places + 1.2, (width, height), headings)
