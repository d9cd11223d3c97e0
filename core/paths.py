"""Paths: sequences of named cameras."""

import math
from typing import NamedTuple

import numpy as np

from .camera import Camera
from .light_field import LightField
from .orbit import Orbit
from .splats import Splats
from .views import Views

DEFAULT_LENS = Camera.with_fov(1280, 720)  # for splats that come with no cameras
VIEWS_PER_SECOND = 10  # along stored views
ORBIT_FRAMES = 120
ORBIT_FRAMES_PER_SECOND = 30


class Stop(NamedTuple):
    name: str
    camera: Camera


def serpentine(rows: int, cols: int) -> list[int]:
    """Row-major view numbers from the top left, with every second row run backwards."""
    table = np.arange(rows * cols).reshape(rows, cols)
    table[1::2] = table[1::2, ::-1]
    return table.ravel().tolist()


def view_order(views: Views) -> list[int]:
    """The order in which stored views are played and plotted."""
    return serpentine(*views.shape) if isinstance(views, LightField) else list(range(len(views)))


def stored_path(views: Views) -> list[Stop]:
    return [Stop(name, camera) for name, camera in zip(views.names, views.cameras, strict=True)]


def orbit_path(start: Orbit, frames: int = ORBIT_FRAMES) -> list[Stop]:
    """One turn about the up axis through the pivot."""
    return _numbered([start.turned(math.tau * i / frames, 0).camera for i in range(frames)])


def default_orbit(splats: Splats, frames: int = ORBIT_FRAMES) -> list[Stop]:
    return orbit_path(Orbit.framing(splats, DEFAULT_LENS), frames)


def grid_orbit(field: LightField, frames: int = ORBIT_FRAMES) -> list[Stop]:
    """An ellipse in the grid's plane, clear of the corners, which lenslet cameras leave black."""
    angles = np.arange(frames) * math.tau / frames
    offsets = 0.8 * field.reach * np.column_stack([np.cos(angles), np.sin(angles)])
    return _numbered([field.rig.camera(u, v) for u, v in offsets])


def _numbered(cameras: list[Camera]) -> list[Stop]:
    return [Stop(f"orbit_{i:03d}", camera) for i, camera in enumerate(cameras)]
