"""Gathers the photos that a cross-reference metric judges a view by."""

import weakref
from functools import cached_property, partial
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ...core.cache import CACHE
from ...core.camera import Camera
from ...core.errors import InputError
from ...core.frame import Frame
from ...core.metrics import Needs
from ...core.metrics.cross_warp import solid_depth, testimony
from ...core.metrics.evidence import Album, Evidence, Witness
from ...core.orbit import subject_distance
from ...core.parallel import for_each
from ...core.splats import Splats

if TYPE_CHECKING:
    from .pixels import Pixels


class Witnesses:
    """Thread-safe. A test's held-out photos are never called, nor the one of the view itself."""

    def __init__(self, pixels: Pixels) -> None:
        self._pixels: Pixels = weakref.proxy(pixels)  # a cycle would keep old splats in memory
        self._photos = pixels.comparison.at_photos
        self._token = object()  # for the cache, which must not keep the scenes alive
        self._allowed: dict[int, np.ndarray] = {}

    def evidence(self, needs: Needs, test: int, camera: Camera, frame: Frame) -> Evidence:
        photos = self._photos
        assert photos.reference
        scene, pictures = photos.tests[test].scene, photos.reference.pictures
        camera = camera.resized(*frame.size)
        if isinstance(scene, Splats):
            depth = solid_depth(frame)
        elif needs.depth:
            raise InputError(scene.path, "has no depth to warp photos by. Use cross-patch.")
        else:
            depth = np.full((1, 1), self._distance)
        chosen = list(
            self._album.best_placed(camera, depth, self.allowed(test), needs.photos).items()
        )

        def call(place: int) -> Witness:
            view, weight = chosen[place]
            own = photos.cameras[view]
            halvings = max(0, int(np.log2(1.4 * max(own.size) / max(camera.size))))
            planes = self._planes(test, view, halvings) if needs.depth else None
            return Witness(own, pictures[view].image(), weight, planes)

        return Evidence(camera, for_each(len(chosen), call), frame if needs.depth else None)

    def allowed(self, test: int) -> np.ndarray:
        """(photos,) bool."""
        if test not in self._allowed:
            split = self._photos.split(test)
            self._allowed[test] = (
                np.ones(len(self._photos), bool) if split is None else split == "training"
            )
        return self._allowed[test]

    @cached_property
    def _album(self) -> Album:
        return Album(self._photos.cameras)

    @cached_property
    def _distance(self) -> float:
        field = self._photos.field
        return (
            field.rig.depth(field.disparity.middle)
            if field
            else subject_distance(self._photos.cameras)
        )

    def _planes(self, test: int, view: int, halvings: int) -> np.ndarray:
        return CACHE.get(
            (self._token, test, view, halvings), partial(self._made, test, view, halvings)
        )

    def _made(self, test: int, view: int, halvings: int) -> np.ndarray:
        pixels, photos = self._pixels, self._photos
        if halvings:
            size = photos.cameras[view].scaled(0.5**halvings).size
            return cv2.resize(self._planes(test, view, 0), size, interpolation=cv2.INTER_AREA)
        assert photos.reference
        photo = photos.reference.pictures[view].image()
        frame = pixels.engine.render(photos.tests[test].scene, photos.cameras[view])
        mask = pixels.mask(view) if pixels.options.color_fit == "view" else None
        return testimony(photo, pixels.prepared(test, frame, photo, mask), frame)
