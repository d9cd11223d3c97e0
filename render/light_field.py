"""Draws a light field from any camera, in shaders: one pass for each cell or view in sight."""

import math
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..core.camera import Camera
from ..core.disparity import cell_at, cell_centre, cell_views, disparity_map, nearest_ready
from ..core.frame import Frame
from ..core.light_field import LightField
from ..core.parallel import for_each
from ..core.rays import Lens, Rays
from ..core.views import Picture
from . import context, gl

_DRAFT_SPAN = 3  # a draft skips views, so as to use about this many a side
_CORNERS = ("top_left", "top_right", "bottom_left", "bottom_right")


class _Pass(NamedTuple):
    window: tuple[int, int, int, int]
    views: dict[str, Picture]  # by the name of their sampler
    variables: dict[str, Any]


def render(field: LightField, camera: Camera, lens: Lens, draft: bool) -> Frame:
    """A draft filters more cheaply, skips views and never waits for disparity."""
    rays, focus = Rays(field, camera), lens.focus_in(field)
    shared = {
        "to_grid": rays.to_grid.T,  # GLSL reads matrices column by column
        "to_pixel": rays.to_pixel.T,
        "reach": field.reach,
        "size": field.size,
        "focus": focus,
    }
    if lens.aperture > 0:
        passes = list(_aperture_passes(field, rays, lens.aperture, draft))
        rgb, weight = _run("aperture.frag", camera, passes, shared, None)
        rgb /= np.maximum(weight, 1e-20)[..., None]
        return Frame(rgb, (weight > 0).astype(np.float32))

    cell = cell_at(field, field.offset_of(camera))
    ready = nearest_ready(field, cell) if draft else (cell, disparity_map(field, cell))
    disparities = ((field, ready[0]), ready[1]) if ready else (focus, np.full((1, 1), focus, "f4"))
    shared |= {
        "anchor": cell_centre(field, ready[0] if ready else cell),
        "focal_baseline": field.rig.focal * field.rig.baseline,
        "shift": field.rig.shift,
        "camera_z": camera.position[2],
    }
    shader = "warp_draft.frag" if draft else "warp_exact.frag"
    rgb, depth = _run(shader, camera, list(_warp_passes(field, rays, draft)), shared, disparities)
    return Frame(rgb, np.sign(depth), depth)


def _stride(span: np.ndarray, draft: bool) -> int:
    return max(1, math.ceil(span.max() / _DRAFT_SPAN)) if draft else 1


def _warp_passes(field: LightField, rays: Rays, draft: bool) -> Iterator[_Pass]:
    low, high = rays.grid_bounds()
    stride = _stride(high - low, draft)
    first, last = np.array(cell_at(field, low)) // stride * stride, np.array(cell_at(field, high))
    for row in range(first[1], last[1] + 1, stride):
        for col in range(first[0], last[0] + 1, stride):
            views = cell_views(field, (col, row), stride)
            near, far = field.offset(views[0]), field.offset(views[3])
            # The outer cells take whatever rounding puts beyond them, so no pixel is left out.
            place = np.array([col, row])
            share = (
                np.where(place > first, near, -1e30),
                np.where(place + stride <= last, far, 1e30),
            )
            yield _Pass(
                rays.window(near, far),
                {name: field.pictures[view] for name, view in zip(_CORNERS, views, strict=True)},
                {"cell": (*near, *far), "share": np.concatenate(share)},
            )


def _aperture_passes(field: LightField, rays: Rays, radius: float, draft: bool) -> Iterator[_Pass]:
    low, high = rays.grid_bounds()
    stride = _stride(np.minimum(high - low + 2 * radius, 2 * field.reach), draft)
    rim = max(radius + 0.5, 0.75 * stride)  # some view is always within it
    rows, cols = (_every(stride, count) for count in field.shape)
    for view in (row * field.cols + col for row in rows for col in cols):
        place = field.offset(view)
        if np.linalg.norm(place - np.clip(place, low, high)) < rim:
            window = rays.window(place - rim, place + rim)
            yield _Pass(window, {"view": field.pictures[view]}, {"place": place, "rim": rim})


def _every(stride: int, count: int) -> range:
    """Centred, so that neither end of the grid is more than half a stride away."""
    return range((count - 1) % stride // 2, count, stride)


def _run(
    shader: str,
    camera: Camera,
    passes: list[_Pass],
    shared: dict[str, Any],
    disparities: tuple[Hashable, np.ndarray] | None,
) -> tuple[np.ndarray, np.ndarray]:
    """The target's (H, W, 3) colour and its (H, W) fourth channel. Without a map, passes add."""
    # Decode on all cores before taking the GL thread, which other frames are waiting for.
    needed = {picture for one in passes for picture in one.views.values()}
    missing = [picture for picture in needed if gl.textures.peek(picture) is None]
    for_each(len(missing), lambda i: missing[i].image().peak)

    def draw() -> tuple[np.ndarray, np.ndarray]:
        variables = dict(shared)
        if disparities:
            key, found = disparities
            variables["disparities"] = gl.textures.get(key, lambda: gl.Texture(found, "linear"))
        target = gl.target()
        with target.cleared(camera.size, 1, None if disparities else (gl.GL.GL_ONE, gl.GL.GL_ONE)):
            for window, views, own in passes:
                textures = {
                    name: gl.textures.get(view, lambda v=view: _ViewTexture(v))
                    for name, view in views.items()
                }
                gains = [texture.gain for texture in textures.values()]
                gl.GL.glScissor(*window)
                gl.draw("screen.vert", shader, **variables, **textures, **own, gain=gains)
                variables = {}
        return target.read()[:2]

    return context.run(draw)


class _ViewTexture(gl.Texture):
    def __init__(self, picture: Picture) -> None:
        image = picture.image()
        # Drivers pad RGB to RGBA themselves, and far more slowly.
        super().__init__(cv2.cvtColor(image.samples, cv2.COLOR_RGB2RGBA), "linear")
        self.gain = np.iinfo(image.samples.dtype).max / image.peak
