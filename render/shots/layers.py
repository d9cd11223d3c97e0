"""Paints the layer that a shot was asked for over its picture."""

from dataclasses import replace

import numpy as np

from ...core.frame import Frame
from ...core.metrics import Scale
from .. import overlay
from ..marks import DECADES
from .shot import Shot

_COUNTS = Scale.linear(0, 200, 0)  # Gaussians in a pixel
_HEAT = Scale.linear(0, 1)


def painted(shot: Shot) -> Shot:
    frame = shot.frame
    if shot.reference:
        shot = replace(shot, shown_reference=overlay.for_display(shot.reference))
    if not (frame and shot.test):
        return shot
    shot = _layered(replace(shot, shown=overlay.for_display(shot.test)), frame)
    if shot.shown is not None and shot.marked is not None and shot.marked[..., 1].any():
        return replace(shot, shown=overlay.highlighted(shot.shown, shot.marked[..., 1]))
    return shot


def _layered(shot: Shot, frame: Frame) -> Shot:
    request, shown, limits = shot.request, shot.shown, shot.limits
    assert shown is not None and shot.test
    if request.layer == "heatmap" and shot.heat and shot.distortion is not None:
        scale, distortion = shot.heat.scale, shot.distortion
        limits = overlay.map_limits(scale, distortion) if request.auto_range else scale.limits
        shown = overlay.heatmap(shown, distortion, scale, limits)
        if shot.heat.needs.depth:
            overlay.hatch(shown, np.isnan(distortion) & (True if shot.mask is None else shot.mask))
    elif request.layer == "difference" and shot.reference and not shot.notice:
        shown = overlay.difference(shot.reference, shot.test)
    elif request.layer == "depth" and frame.depth is not None:
        shown, limits = overlay.depth(frame.depth)
    elif request.layer == "alpha" and frame.alpha is not None:
        shown = overlay.grey(frame.alpha)
    elif request.layer == "count" and shot.counts is not None:
        limits = (0, max(2, float(shot.counts.max()))) if request.auto_range else _COUNTS.limits
        shown = overlay.heatmap(shown, shot.counts, _COUNTS, limits)
    elif request.layer == "blame" and request.marks and request.marks.shares is not None:
        assert shot.marked is not None
        shown = overlay.heatmap(shown, shot.marked[..., 0].copy(), _HEAT, _HEAT.limits)
        limits = request.marks.top / 10**DECADES, request.marks.top
    elif request.layer in ("depth", "alpha"):
        return replace(shot, notice=f"This picture has no {request.layer}.")
    elif request.layer == "count":
        return replace(shot, notice="This picture is not made of Gaussians.")
    else:
        return shot
    return replace(shot, shown=shown, layer=request.layer, limits=limits)
