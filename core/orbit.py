"""Free movement of a camera around a pivot that lies straight ahead of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from .camera import Camera, unit
from .splats import Splats
from .upright import USUAL_UP

_STEEPEST = math.radians(89)


@dataclass(frozen=True, eq=False)
class Orbit:
    camera: Camera
    distance: float  # to the pivot, world units
    up: np.ndarray  # (3,) unit vector

    @classmethod
    def framing(cls, splats: Splats, lens: Camera, up: ArrayLike = USUAL_UP) -> Self:
        """Upright and from slightly above, with the bulk of the scene in the picture."""
        centre, radius = splats.bounds
        up = unit(np.asarray(up, np.float64))
        ahead = np.array([0.0, 0.0, 1.0] if abs(up[2]) < 0.9 else [0.0, 1.0, 0.0])
        forward = unit(unit(ahead - (ahead @ up) * up) - 0.3 * up)
        half_angle = math.atan(min(lens.width / lens.fx, lens.height / lens.fy) / 2)
        distance = 1.05 * radius / math.sin(half_angle)
        return cls(lens.looking_at(centre - distance * forward, centre, up), distance, up)

    @classmethod
    def among(cls, cameras: Sequence[Camera], camera: Camera, splats: Splats) -> Self:
        """At `camera`, upright as a capture's photos are, and pivoting on what they look at."""
        centre, radius = splats.bounds
        if (subject := meeting_point(cameras)) is not None:
            centre = subject
        depth = float(camera.project(centre)[2])
        return cls(camera, max(depth, 0.1 * radius), upright(cameras))

    @property
    def pivot(self) -> np.ndarray:
        return self.camera.position + self.distance * self.camera.rotation[2]

    def turned(self, right: float, down: float) -> Self:
        """Turn the scene's near side to the right and downwards, in radians."""
        rotation = self._rotated(right, down)
        position = self.pivot - self.distance * rotation[2]
        return replace(self, camera=self.camera.posed(position, rotation))

    def looked(self, right: float, down: float) -> Self:
        """Turn the camera where it stands, in radians."""
        rotation = self._rotated(right, down)
        return replace(self, camera=self.camera.posed(self.camera.position, rotation))

    def moved(self, right: float, down: float, forward: float) -> Self:
        """Carry camera and pivot along, in multiples of the distance between them."""
        rotation = self.camera.rotation
        step = self.distance * np.array([right, down, forward]) @ rotation
        return replace(self, camera=self.camera.posed(self.camera.position + step, rotation))

    def zoomed(self, factor: float) -> Self:
        """Come `factor` times closer to the pivot."""
        return replace(self.moved(0, 0, 1 - 1 / factor), distance=self.distance / factor)

    def centred_on(self, point: np.ndarray) -> Self:
        """Slide sideways until `point` is the pivot."""
        distance = float(self.camera.project(point)[2])
        rotation = self.camera.rotation
        camera = self.camera.posed(point - distance * rotation[2], rotation)
        return replace(self, camera=camera, distance=distance)

    def _rotated(self, right: float, down: float) -> np.ndarray:
        side, _, forward = rotation = self.camera.rotation
        dip = math.asin(np.clip(-forward @ self.up, -1, 1))
        down = float(np.clip(down, min(0, -_STEEPEST - dip), max(0, _STEEPEST - dip)))
        return rotation @ (cv2.Rodrigues(-right * self.up)[0] @ cv2.Rodrigues(-down * side)[0]).T


def upright(cameras: Sequence[Camera]) -> np.ndarray:
    """(3,) the direction that is square to every camera's right, as photos are held level."""
    rotations = np.array([camera.rotation for camera in cameras])
    rough = -rotations[:, 1].mean(axis=0)
    if np.linalg.norm(rough) < 0.05:
        return -rotations[0, 1]
    strengths, axes = np.linalg.eigh(rotations[:, 0].T @ rotations[:, 0] / len(cameras))
    level = axes[:, 0] * np.sign(axes[:, 0] @ rough)
    return level if strengths[1] > 0.1 and level @ unit(rough) > 0.5 else unit(rough)


def subject_distance(cameras: Sequence[Camera]) -> float:
    """A guess at how far the scene is, from the cameras alone."""
    eyes = np.array([camera.position for camera in cameras])
    if (target := meeting_point(cameras)) is None:
        return 4 * float(np.linalg.norm(eyes.std(axis=0))) or 1.0
    return float(np.median(np.linalg.norm(eyes - target, axis=1)))


def meeting_point(cameras: Sequence[Camera]) -> np.ndarray | None:
    """(3,) the point nearest to all the cameras' axes, unless they do not converge."""
    forwards = np.array([camera.rotation[2] for camera in cameras])
    positions = np.array([camera.position for camera in cameras])
    across = np.eye(3) - forwards[:, :, None] * forwards[:, None]  # (N, 3, 3)
    if np.linalg.eigvalsh(across.mean(axis=0))[0] < 0.02:
        return None
    point = np.linalg.solve(across.sum(axis=0), np.einsum("nij,nj->i", across, positions))
    return point if np.median(((point - positions) * forwards).sum(axis=1)) > 0 else None
