"""The viewpoints that a user could plausibly visit."""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ...core.camera import Camera, unit
from ...core.disparity import cell_at, cell_views
from ...core.frame import Frame
from ...core.metrics.cross_warp import solid_depth
from ...core.splats import Splats
from ..scoring.pixels import Pixels
from ..splats.order import NEAR

FREEDOMS = 5
_RADIUS = 0.2, 0.5  # the least and the most, in distances to what a camera looks at
_GLANCE = 0.15  # of the picture's size, by which the aim may stray
_SUSPECTS = 40
_FOREGROUND = 0.5  # of the distance to what a camera looks at
_UNSEEN = 0.2


class Pose(NamedTuple):
    anchor: int  # the view whose camera it lies around
    offsets: np.ndarray  # (FREEDOMS,) from -1 to 1: right, down, forward; its aim right and down


class Space:
    """Balls around the cameras that reach their neighbours, looking at what those look at.

    For a light field it is the grid's plane, away from black views. `reach` scales the balls.
    """

    def __init__(self, pixels: Pixels, splats: Splats, reach: float) -> None:
        self.cameras, self._field = pixels.comparison.cameras, pixels.comparison.field
        self._splats, self._engine, self._reach = splats, pixels.engine, reach
        self._black = cache(pixels.black_on_grid)
        self._eyes = np.array([camera.position for camera in self.cameras])
        self._surroundings = cache(self._look)

    def camera(self, pose: Pose) -> Camera:
        offsets = pose.offsets.clip(-1, 1)
        if field := self._field:
            place = (field.offset(pose.anchor) + offsets[:2]).clip(-field.reach, field.reach)
            if self._black()[cell_views(field, cell_at(field, place))].any():
                return self.cameras[pose.anchor]
            return field.rig.camera(*place)
        anchor, (depth, radius, _) = self.cameras[pose.anchor], self._surroundings(pose.anchor)
        step = offsets[:3] / max(1, np.linalg.norm(offsets[:3]))
        x, y = (anchor.cx, anchor.cy) + _GLANCE * offsets[3:] * anchor.size
        eye = anchor.position + radius * step @ anchor.rotation
        return anchor.looking_at(eye, anchor.unproject(x, y, depth), -anchor.rotation[1])

    def random(self, count: int, random: np.random.Generator) -> list[Pose]:
        anchors = np.resize(random.permutation(np.flatnonzero(~self._black())), count).tolist()
        return [Pose(anchor, random.uniform(-1, 1, FREEDOMS)) for anchor in anchors]

    @cached_property
    def _suspects(self) -> Splats:
        """The large Gaussians near the cameras that none of them has in view; the largest first."""
        from scipy.spatial import KDTree

        splats, some = self._splats, range(0, len(self._eyes), len(self._eyes) // 8 + 1)
        depth = np.median([self._surroundings(view)[0] for view in some])
        rows = np.argsort(-splats.opacities * np.square(splats.scales).sum(axis=1))[:200_000]
        distances = np.asarray(KDTree(self._eyes).query(splats.means[rows])[0])
        rows = rows[distances < max(1, self._reach) * _FOREGROUND * depth][:2000]
        for camera in self.cameras:
            rows = rows[~camera.sees(splats.means[rows])]
        return splats.taken(rows)

    def behind_suspects(self) -> list[Pose]:
        """Random viewpoints would miss a small floater that hides between the photos."""
        poses: dict[tuple[int, ...], Pose] = {}
        splats = self._suspects
        for row in range(0 if self._field else len(splats)):
            view = int(np.linalg.norm(self._eyes - splats.means[row], axis=1).argmin())
            anchor, (depth, radius, _) = self.cameras[view], self._surroundings(view)
            local = anchor.rotation @ (splats.means[row] - anchor.position)
            back = 1.5 * NEAR + 2 * splats.scales[row].max() * anchor.fx / anchor.width
            step = (local + back * unit(local - (0, 0, depth))) / radius
            step /= max(1, np.linalg.norm(step))
            pose = Pose(view, np.append(step, (0, 0)))
            if self.camera(pose).sees(splats.means[row]):
                poses.setdefault((view, *np.rint(4 * step).astype(int).tolist()), pose)
            if len(poses) == _SUSPECTS:
                break
        return list(poses.values())

    def spacing(self, camera: Camera) -> float:
        """World units from this camera at which another is a different place."""
        if field := self._field:
            return max(0.5 * field.reach.max(), 1) * field.rig.baseline
        return 0.35 * self._surroundings(self.nearest(camera))[0]

    def nearest(self, camera: Camera) -> int:
        return int(np.linalg.norm(self._eyes - camera.position, axis=1).argmin())

    def suspicion(self, camera: Camera, frame: Frame, unseen: np.ndarray) -> np.ndarray:
        """(H, W) from 0 to 1: how likely a pixel is wrong, given which of them no photo saw.

        What hangs well in front of the subject is likely a floater, and a hole in a full scene is
        a fault. An unseen wall may well be right, and black around a lone object is.
        """
        assert frame.alpha is not None and frame.depth is not None
        depth, _, is_full = self._surroundings(self.nearest(camera))
        near = frame.depth < _FOREGROUND * depth
        doubt = unseen * (frame.alpha * np.where(near, 1, _UNSEEN) + is_full * (1 - frame.alpha))
        if len(self._suspects):  # a thin veil hardly moves the depth
            veil = self._engine.render(self._suspects, camera.resized(*frame.size))
            assert veil.alpha is not None and veil.depth is not None
            doubt = np.maximum(doubt, veil.alpha * (veil.depth < frame.depth))
        return doubt

    def _look(self, view: int) -> tuple[float, float, bool]:
        """The depth of what a camera looks at, its ball's radius, and whether its view is full."""
        camera = self.cameras[view]
        depths = solid_depth(self._engine.render(self._splats, camera.resized(48, 48)))
        middle = depths[12:36, 12:36]
        if (known := middle if middle.any() else depths).any():
            depth = float(np.median(known[known > 0]))
        else:
            depth = float(np.linalg.norm(self._splats.bounds[0] - camera.position)) or 1.0
        gaps = np.sort(np.linalg.norm(self._eyes - camera.position, axis=1))[:4]
        radius = min(self._reach * np.clip(0.7 * gaps[-1] / depth, *_RADIUS), 0.9) * depth
        return depth, radius, bool((depths > 0).mean() > 0.9)
