"""Spatial and view-to-view information: SI and TI of ITU-T P.910, on 8-bit luma levels."""

import cv2
import numpy as np

from ..light_field import LightField
from ..parallel import stream
from ..paths import serpentine
from ..progress import Progress
from ..views import Views
from .sheet import black_views


def information(views: Views, progress: Progress) -> dict[str, float | None]:
    """The greatest and the mean of each. TI follows a light field's serpentine; others have none.

    Black views are left out, or a lenslet camera's corners would set TI.
    """
    on_grid = isinstance(views, LightField)
    order = serpentine(*views.shape) if on_grid else range(len(views))

    def look(view: int) -> tuple[np.ndarray, float, float]:
        image = views.pictures[view].image(keep=False)
        grey = cv2.cvtColor(image.samples.astype(np.float32), cv2.COLOR_RGB2GRAY)
        grey *= 255 / image.peak
        across, down = (cv2.Sobel(grey, cv2.CV_32F, *axis) for axis in ((1, 0), (0, 1)))
        return grey, image.level(), _deviation(cv2.magnitude(across, down)[1:-1, 1:-1])

    rows, before = [], None
    for grey, level, spatial in stream(look, order):
        change = _deviation(grey - before) if on_grid and before is not None else np.nan
        rows.append((level, spatial, change))
        before = grey
        progress("Measuring SI and TI", len(rows), len(order))
    levels, spatial, changes = np.transpose(rows)
    lit = ~black_views(levels, on_grid)
    found = {}
    for name, values in ("si", spatial[lit]), ("ti", changes[lit & np.roll(lit, 1)]):
        known = values[np.isfinite(values)]
        found[name] = round(float(known.max()), 3) if len(known) else None
        found[f"{name}_mean"] = round(float(known.mean()), 3) if len(known) else None
    return found


def _deviation(values: np.ndarray) -> float:
    return cv2.meanStdDev(values)[1].item() if values.size else np.nan
