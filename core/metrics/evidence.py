"""What a cross-reference metric gets in place of a reference: photos taken elsewhere."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..camera import Camera
from ..frame import Frame
from ..image import Image

_WIDEST = 1.1  # radians between a view's ray and a photo's, beyond which they show different things
_CANDIDATES = 100  # the nearest photos, so that a view costs no more in a large capture
_PROBES = 12  # points along each side of the view
_SEEN_ONCE = 0.5  # what a probe still counts for, each time that a chosen photo has it


class Witness(NamedTuple):
    camera: Camera
    photo: Image
    weight: float  # larger for a better-placed one
    planes: np.ndarray | None = None  # from `cross_warp.testimony`, for a metric that needs depth


class Evidence(NamedTuple):
    camera: Camera
    witnesses: list[Witness]  # the best placed first
    frame: Frame | None = None  # the test's, for a metric that needs depth


class Album:
    """Chooses among photos by their cameras."""

    def __init__(self, cameras: Sequence[Camera]) -> None:
        self._poses = np.array([camera.world_to_camera[:3] for camera in cameras])
        self._eyes = np.array([camera.position for camera in cameras])
        lenses = np.array([camera.intrinsics / np.tile(camera.size, 2) for camera in cameras])
        self._focals, self._centres = lenses[:, :2, None], lenses[:, 2:, None]

    def best_placed(
        self, camera: Camera, depth: np.ndarray, allowed: np.ndarray, count: int
    ) -> dict[int, float]:
        """Photos with their weights. `depth` is the view's, of any size, and 0 where it is empty.

        Each is the one that sees most of what the others do not, from most nearly the same side.
        A photo taken from the camera's own place is never among them.
        """
        y, x = ((np.indices((_PROBES, _PROBES)) + 0.5) / _PROBES).reshape(2, -1)
        z = depth[(y * depth.shape[0]).astype(int), (x * depth.shape[1]).astype(int)]
        z = np.where(z > 0, z, np.median(z[z > 0]) if z.any() else depth.max() or 1)
        eye = camera.position
        rays = (camera.unproject(x * camera.width, y * camera.height, 1.0) - eye).T * z  # (3, P)
        turned = np.linalg.norm(self._poses[:, 2, :3] - camera.rotation[2], axis=1)
        gaps = np.linalg.norm(eye - self._eyes, axis=1) / np.median(z)
        near = np.flatnonzero(allowed & (gaps > 1e-5))
        near = near[np.argsort((gaps + turned / 2)[near], kind="stable")[:_CANDIDATES]]
        local = (
            self._poses[near, :, :3] @ (rays + eye[:, None]) + self._poses[near, :, 3:]
        )  # (C, 3, P)
        places = (
            local[:, :2] / np.maximum(local[:, 2:], 1e-12) * self._focals[near]
            + self._centres[near]
        )
        own, theirs = np.linalg.norm(rays, axis=0), np.linalg.norm(local, axis=1) + 1e-12
        moved = eye - self._eyes[near]
        angles = np.arccos(((moved @ rays + own**2) / (own * theirs)).clip(-1, 1))
        sees = ((places > 0) & (places < 1)).all(axis=1) & (angles < _WIDEST)
        worth = sees / (angles + 0.3 * np.abs(np.log(own / theirs)) + 0.05)
        need, chosen = np.ones(len(z)), {}
        while len(chosen) < count and worth.any():
            best = int((worth @ need).argmax())
            chosen[int(near[best])] = float(worth[best, sees[best]].mean())
            need[sees[best]] *= _SEEN_ONCE
            worth[best] = 0
        return chosen
