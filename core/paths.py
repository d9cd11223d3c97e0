"""Paths: sequences of named cameras."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .camera import Camera
from .errors import InputError, PlenoscopeError
from .light_field import LightField
from .orbit import Orbit
from .scene import Scene
from .splats import Splats
from .views import Views

PATHS = ("serpentine", "orbit", "cameras")
DEFAULT_LENS = Camera.with_fov(1280, 720)  # for splats that come with no cameras
VIEWS_PER_SECOND = 10  # along stored views
ORBIT_RATE = 30  # frames a second
ORBIT_FRAMES = 120


@dataclass(frozen=True)
class Track:
    cameras: dict[str, Camera]  # in order
    rate: int = VIEWS_PER_SECOND  # cameras a second
    path: Path | None = None  # where the cameras were read from
    views: Views | None = None  # the scene there, if it has pictures
    photos: tuple[Path, ...] = ()  # the folders that hold a COLMAP model's photos
    rectified: bool = False  # whether its lenses' distortion was removed to make the cameras

    @property
    def field(self) -> LightField | None:
        return self.views if isinstance(self.views, LightField) else None


def serpentine(rows: int, cols: int) -> list[int]:
    """Row-major view numbers from the top left, with every second row run backwards."""
    table = np.arange(rows * cols).reshape(rows, cols)
    table[1::2] = table[1::2, ::-1]
    return table.ravel().tolist()


def stored_track(views: Views) -> Track:
    if not views.cameras:
        raise InputError(views.path, "has no cameras. Use a COLMAP capture or a light field.")
    return Track(dict(zip(views.names, views.cameras, strict=True)), path=views.path, views=views)


def orbit_track(start: Orbit, frames: int = ORBIT_FRAMES) -> Track:
    """One turn about the up axis through the pivot."""
    cameras = [start.turned(math.tau * i / frames, 0).camera for i in range(frames)]
    return Track(_numbered(cameras), ORBIT_RATE)


def default_orbit(splats: Splats, frames: int = ORBIT_FRAMES) -> Track:
    return orbit_track(Orbit.framing(splats, DEFAULT_LENS, splats.up), frames)


def grid_orbit(
    field: LightField,
    frames: int = ORBIT_FRAMES,
    middle: np.ndarray | float = 0,
    reach: np.ndarray | None = None,
) -> Track:
    """An ellipse in the grid's plane, clear of the corners, which lenslet cameras leave black.

    `middle` and `reach`, both (2,) in views, keep it to a part of the grid.
    """
    angles = np.arange(frames) * math.tau / frames
    radii = 0.8 * (field.reach if reach is None else reach)
    offsets = middle + radii * np.column_stack([np.cos(angles), np.sin(angles)])
    return Track(_numbered([field.rig.camera(u, v) for u, v in offsets]), ORBIT_RATE, views=field)


def named_path(
    name: str, scene: Scene, given: Track | None = None, frames: int = ORBIT_FRAMES
) -> Track:
    """One of PATHS for a scene, over the `given` cameras or else its own."""
    if name not in PATHS:
        raise PlenoscopeError(f"There is no path {name!r}. Use {', '.join(PATHS)}.")
    track = given or (stored_track(scene) if isinstance(scene, Views) else None)
    field = track.field if track else None
    if name == "cameras" and track:
        return track
    if name == "serpentine" and field is not None:
        return Track(_numbered([field.cameras[v] for v in serpentine(*field.shape)]), views=field)
    if name == "orbit" and field is not None:
        return grid_orbit(field, frames)
    if name == "orbit" and isinstance(scene, Splats):
        if track is None:
            return default_orbit(scene, frames)
        cameras = list(track.cameras.values())
        return orbit_track(Orbit.among(cameras, cameras[0], scene), frames)
    if isinstance(scene, Splats):
        source = "LIGHT_FIELD" if name == "serpentine" else "CAPTURE"
        raise InputError(
            scene.path, f"has no cameras for the path {name!r}. Add --cameras {source}."
        )
    raise InputError(scene.path, "has pictures only at its own cameras. Use --path cameras.")


def _numbered(cameras: Sequence[Camera]) -> dict[str, Camera]:
    return {f"frame_{i:04d}": camera for i, camera in enumerate(cameras)}
