"""Gaussian splats without training: a disc on the surface wherever a camera's rays hit it."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from ....core.camera import Camera
from ....core.light_field import Rig
from ....core.parallel import for_each
from ....core.splats import SH_C0, Splats
from ...engine import Engine
from .shapes import units
from .studio import Studio

_SH_C1 = 0.4886025119029199
_STEP = 0.005  # a change in depth that marks an edge, as a share of the depth
_EVEN = 0.11  # a range of colours that needs no more than the backing
_GLOSS_LIMIT = 0.5  # colour per radian; more would burn out when seen from off the grid
_ROUNDS = 2
_AROUND = np.ones((3, 3), np.uint8)
_CORNERS = np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)])
# Where things lie in a row of the table of discs.
_MEAN, _RADII, _COLOR, _OPACITY = slice(0, 3), slice(3, 9), slice(9, 12), 12


class _Shot(NamedTuple):
    camera: Camera
    photo: np.ndarray  # (H, W, 3) float32
    depth: np.ndarray  # (H, W) float32
    pure: np.ndarray  # (H, W) bool; False beside something nearer, whose colour is mixed in

    def locate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of (N, 3) points it sees, and the (seen, 2) places of those for `_sample`."""
        projected = self.camera.project(points).astype(np.float32)
        places, z = projected[:, :2] - 0.5, projected[:, 2]
        found = _sample(self.depth * self.pure, places, cv2.INTER_NEAREST)[:, 0]
        seen = np.abs(found - z) < _STEP * z
        return seen, places[seen]


def derive_splats(studio: Studio, rig: Rig, reach: float, engine: Engine) -> Splats:
    """In the rig's frame, covering what cameras up to `reach` views from its centre see."""
    cameras = [rig.camera(u, v) for u, v in [(0, 0), *reach * _CORNERS]]
    shots = for_each(len(cameras), lambda i: _shoot(studio, cameras[i]))
    # A coarse shot of the bare wall and counter closes the gaps that none of those sees into.
    sources = [*shots, _shoot(studio.without_props(), cameras[0].scaled(1 / 2))]
    table = np.concatenate(for_each(len(sources), lambda i: _discs(sources[i], sources[:i])))
    located = for_each(len(shots), lambda i: shots[i].locate(table[:, _MEAN]))

    def sampled(pictures: list[np.ndarray]) -> np.ndarray:
        """(shots, N, 3) what each shot's picture has at each disc, or 0 where it is hidden."""
        found = np.zeros((len(shots), len(table), 3), np.float32)
        for row, picture, (seen, places) in zip(found, pictures, located, strict=True):
            row[seen] = _sample(picture, places, cv2.INTER_LINEAR)
        return found

    sightings = np.sum([seen for seen, _ in located], axis=0)[:, None]
    at_corners = sampled([shot.photo for shot in shots])[1:] * (sightings == len(shots))
    sh = _harmonics(table[:, _MEAN], table[:, _COLOR], at_corners, reach * rig.baseline)
    scales, quats = _ellipses(*np.split(table[:, _RADII], 2, axis=1))
    splats = Splats(table[:, _MEAN], scales, quats, table[:, _OPACITY], sh)

    # Overlapping discs blur each other. Handing each one the error under it sharpens them again.
    for _ in range(_ROUNDS):
        errors = sampled([shot.photo - engine.render(splats, shot.camera).rgb for shot in shots])
        sh = splats.sh.copy()
        sh[:, 0] += 1.5 * errors.sum(axis=0) / np.maximum(sightings, 1) / SH_C0
        splats = replace(splats, sh=sh)
    return splats


def _shoot(studio: Studio, camera: Camera) -> _Shot:
    depth = studio.depth(camera)
    pure = cv2.erode(depth, _AROUND) > depth * (1 - 6 * _STEP)
    return _Shot(camera, studio.photograph(camera).to_float(), depth, pure)


def _sample(picture: np.ndarray, places: np.ndarray, interpolation: int) -> np.ndarray:
    """(N, channels) at (N, 2) float32 columns and rows; 0 beyond the picture."""
    rows = np.resize(places, (len(places) // 1024 + 1, 1024, 2))  # OpenCV limits a side
    found = cv2.remap(picture, rows[..., 0], rows[..., 1], interpolation)
    return found.reshape(len(rows) * 1024, -1)[: len(places)]


def _harmonics(
    means: np.ndarray, colors: np.ndarray, at_corners: np.ndarray, span: float
) -> np.ndarray:
    """(N, 4, 3) from the (4, N, 3) colours that cameras `span` from the centre each way saw."""
    angle = span / means[:, 2:]
    # A camera that moves right looks more to the left, which the basis functions negate again.
    by_x, by_y = (np.tensordot(_CORNERS.T / 4, at_corners, 1) / angle).clip(
        -_GLOSS_LIMIT, _GLOSS_LIMIT
    )
    towards = units(means)
    base = colors - 0.5 + by_x * towards[:, :1] + by_y * towards[:, 1:2]
    return np.stack([base / SH_C0, by_y / _SH_C1, np.zeros_like(base), by_x / _SH_C1], axis=1)


def _discs(shot: _Shot, earlier: list[_Shot]) -> np.ndarray:
    """(N, 13) discs for what the shot sees and the earlier ones did not.

    An opaque backing has a disc for 2x2 pixels; fainter discs, one a pixel, add detail to it.
    """
    camera, photo, depth, pure = shot
    y, x = np.indices(depth.shape) + 0.5
    rays = camera.unproject(x, y, 1.0) - camera.position
    points = (camera.position + rays * depth[..., None]).astype(np.float32)
    wanted = pure.copy()
    for other in earlier:
        wanted[wanted] = ~other.locate(points[wanted])[0]

    outline = cv2.dilate(depth, _AROUND) > depth * (1 + 2 * _STEP)  # the near side of an edge
    edge = outline | (cv2.erode(depth, _AROUND) < depth * (1 - 2 * _STEP))
    # Faint on an outline, or it would grow; and opaque where no backing lies behind.
    opacity = np.select([outline, _grown(edge, 3)], [0.3, 0.9], 0.55).astype(np.float32)
    table = np.dstack([points, _tangent(points, 1), _tangent(points, 0), photo, opacity])

    middles = np.s_[1::2, 1::2]
    backing = cv2.blur(table, (2, 2))[middles][(_grown(wanted, 3) & ~_grown(edge, 2))[middles]]
    backing[:, _RADII] *= 1.35
    backing[:, _OPACITY] = 0.99
    # Splats are sorted by their centres, so on a slope it must lie farther back to stay behind.
    slope = np.hypot(*backing[:, _RADII][:, 2::3].T) / backing[:, 2]
    backing[:, _MEAN] *= 1 + 0.001 + 1.2 * slope[:, None]

    varied = cv2.morphologyEx(photo, cv2.MORPH_GRADIENT, _AROUND, iterations=2).max(axis=-1) > _EVEN
    detail = table[wanted & (varied | _grown(edge, 5))]
    detail[:, _RADII] *= 0.35
    return np.concatenate([backing, detail])


def _grown(mask: np.ndarray, side: int) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8)) > 0


def _tangent(points: np.ndarray, axis: int) -> np.ndarray:
    """(H, W, 3) the step to the next pixel along the surface, never across an edge."""
    steps = np.diff(points, axis=axis)
    ahead = np.concatenate([steps, steps.take([-1], axis)], axis)
    behind = np.concatenate([steps.take([0], axis), steps], axis)
    step = np.where(np.abs(ahead[..., 2:]) < np.abs(behind[..., 2:]), ahead, behind)
    # A wire has edges on both sides: leave out the part of the step that runs along the ray.
    leap = np.abs(step[..., 2:]) > _STEP * points[..., 2:]
    return np.where(leap, step - points * (step[..., 2:] / points[..., 2:]), step)


def _ellipses(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N, 3) scales and (N, 4) quaternions of flat Gaussians, from (N, 3) conjugate radii."""
    skew = 2 * (first * second).sum(1, keepdims=True)
    angle = np.arctan2(skew, (first**2 - second**2).sum(1, keepdims=True)) / 2
    cos, sin = np.cos(angle), np.sin(angle)
    long, short = cos * first + sin * second, cos * second - sin * first
    lengths = np.linalg.norm([long, short, short / 10], axis=-1).T
    # These signs keep the turn well short of 180 degrees, where the formula fails.
    x, z = units(long), units(np.cross(long, short))
    x, z = x * np.copysign(1, x[:, :1]), z * np.copysign(1, z[:, 2:])
    y = np.cross(z, x)
    w = 1 + x[:, 0] + y[:, 1] + z[:, 2]
    return lengths, units(np.stack([w, y[:, 2] - z[:, 1], z[:, 0] - x[:, 2], x[:, 1] - y[:, 0]], 1))
