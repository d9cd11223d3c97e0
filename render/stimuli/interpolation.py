"""Thins a light field out to key views, and rebuilds the rest with the engine's disparity warp."""

from functools import partial
from pathlib import Path

import numpy as np

from ...core.errors import InputError
from ...core.image import Image
from ...core.light_field import LightField
from .. import context
from ..engine import Engine
from .field_folder import Progress, silent, write_field


def interpolate(
    field: LightField, step: int, out: Path, engine: Engine, progress: Progress = silent
) -> None:
    """Write all views into `out`. Every `step`th, each way, keeps its pixels.

    Where the step does not divide the grid, the key views are centred in it. Views beyond
    them get the nearest picture inside, moved as the field's middle depth would move.
    """
    if not 1 <= step < max(field.shape):
        message = f"has {field.rows}x{field.cols} views, so a step of {step} leaves no two."
        raise InputError(field.path, f"{message} Use a step from 1 to {max(field.shape) - 1}.")
    context.require()  # before anything is written
    top, left = ((side - 1) % step // 2 for side in field.shape)
    keys = np.arange(len(field)).reshape(field.shape)[top::step, left::step]
    pictures, rig, peak = [field.pictures[view] for view in keys.flat], field.rig, field.peak
    calibration = {"focal": rig.focal, "baseline": rig.baseline * step, "shift": rig.shift * step}
    sparse = LightField(field.path, pictures, keys.shape, field.layout, calibration)
    centre = (field.offset(keys[0, 0]) + field.offset(keys[-1, -1])) / 2

    def rebuild(view: int) -> Image:
        camera = sparse.rig.camera(*(field.offset(view) - centre) / step)
        return engine.render(sparse, camera).quantised(peak)

    views = ((view, partial(rebuild, view)) for view in range(len(field)))
    write_field(out, field.shape, rig, views, progress)
