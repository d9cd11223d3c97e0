"""The lit scene in front of a light-field rig."""

from dataclasses import replace

import cv2
import numpy as np

from ....core.camera import Camera
from ....core.image import Image
from ....core.light_field import Rig
from .light import reflected_room
from .model import build_model
from .props import surfaces
from .rays import CENTRE, QUEENS, cast
from .shading import shade, sphere_directions

_EYE, _SUBJECT = np.array([0, -9.7, 4.0]), np.array([0, 0, 1.32])
_STAGE_TO_RIG = Camera.with_fov(1, 1).looking_at(_EYE, _SUBJECT, (0, 0, 1)).world_to_camera
_PROBE = np.array([2.1, 0.1, 0.95])  # all gloss reflects the scene as seen from here
_SPHERE_SIDE = 192  # texels
_NO_MIRROR = np.zeros((1, 1, 3), np.float32)  # never read for a model with no counter
_FLIP = np.array([1, 1, -1])  # in the counter


def demo_rig(width: int) -> Rig:
    """Sheared so that the basket stays still. At a width of 720, disparities span about ±3."""
    focal, baseline = 1.5 * width, 0.14
    shift = round(focal * baseline / float(np.linalg.norm(_SUBJECT - _EYE)), 3)
    return Rig(width, width * 2 // 3, focal, baseline, shift)


class Studio:
    """Lights the scene once, for cameras in the rig's frame and near its grid. Thread-safe."""

    def __init__(self, rig: Rig) -> None:
        self._model = build_model(surfaces(), _on_stage(rig.camera(0, 0)))
        self._surroundings = reflected_room(sphere_directions(_SPHERE_SIDE)).astype(np.float32)
        self._surroundings = self._look_around()

    def photograph(self, camera: Camera) -> Image:
        model, staged = self._model, _on_stage(camera)
        eye = staged.position
        hits = cast(staged, model.points, model.triangles, QUEENS)
        light = shade(model, hits, QUEENS, eye, self._surroundings, self._mirrored(staged, eye))
        return Image(cv2.convertScaleAbs(cv2.pow(light, 1 / 2.2), alpha=255), 255)

    def _mirrored(self, camera: Camera, eye: np.ndarray) -> np.ndarray:
        """(H, W, 3) the scene upside down under the counter, blurred as by honed stone."""
        model = self._model
        model = model._replace(triangles=model.triangles[model.counter :], counter=0)
        hits = cast(camera.scaled(1 / 6), model.points * _FLIP, model.triangles, QUEENS)
        light = shade(model, hits, QUEENS, eye * _FLIP, self._surroundings, _NO_MIRROR)
        return cv2.resize(cv2.GaussianBlur(light, (0, 0), 0.7), camera.size)

    def _look_around(self) -> np.ndarray:
        """The sphere map so far, with the scene drawn over it from the six faces of a cube."""
        model, sphere = self._model._replace(counter=0), self._surroundings.copy()
        directions = sphere_directions(_SPHERE_SIDE)
        for forward in np.vstack([np.eye(3), -np.eye(3)]):
            face = Camera.with_fov(128, 128, 92)
            face = face.looking_at(_PROBE, _PROBE + forward, np.roll(forward, 1))
            hits = cast(face, model.points, model.triangles, CENTRE)
            light = shade(model, hits, CENTRE, _PROBE, self._surroundings, _NO_MIRROR)
            ahead = directions @ forward >= np.abs(directions).max(axis=-1)
            column, row, _ = face.project(_PROBE + directions[ahead]).astype(int).T
            seen = hits.triangle[row, column] >= 0
            sphere[ahead] = np.where(seen, light[row, column], sphere[ahead])
        return cv2.GaussianBlur(sphere, (0, 0), 1.5)


def _on_stage(camera: Camera) -> Camera:
    return replace(camera, world_to_camera=camera.world_to_camera @ _STAGE_TO_RIG)
