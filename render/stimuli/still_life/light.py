"""Sunlight through a window, and the soft light of the room: the same for every view."""

import math

import numpy as np

from ....core.camera import Camera, unit
from ....core.jit import kernel
from ....core.parallel import for_spans, stream
from .paints import color, mix, ramp
from .rays import CENTRE, cast
from .shapes import units

TO_SUN = unit(np.array([-0.76, -0.46, 0.5]))
SUN_COLOR = np.array([2.45, 1.95, 1.38], np.float32)

_SUN_RAYS, _ROOM_RAYS = 20, 80
_SUN_RADIUS = 0.035  # radians; far larger than the real one, for softer shadows
_MIDDLE = np.array([0.0, 0.0, 1.2])
_REACH = 10.5  # the side of a shadow map, in stage units
_DISTANCE = 100.0  # to a light: far enough for its rays to be parallel
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


def room(directions: np.ndarray) -> np.ndarray:
    """(..., 3) radiance that arrives from (..., 3) directions, the sun aside."""
    towards_window = (directions @ TO_SUN)[..., None]
    walls = mix(color("8f7a68"), color("9aa0aa"), ramp(directions[..., 2:], -0.2, 0.7))
    return walls + np.array([0.75, 0.8, 0.9]) * ramp(towards_window, 0.55, 0.9)


def reflected_room(directions: np.ndarray) -> np.ndarray:
    """The room with the contrast that makes gloss look glossy: dark corners and bright panes."""
    bearing, rise = np.arctan2(directions[..., :1], -directions[..., 1:2]), directions[..., 2:]
    panes = np.zeros_like(rise)
    for middle, brightness in ((-1.2, 4.0), (-0.8, 4.0), (0.45, 1.0), (1.3, 1.6)):
        panes += brightness * ramp(np.abs(bearing - middle), 0.17, 0.13)
    return 0.5 * room(directions) + panes * ramp(np.abs(rise - 0.33), 0.45, 0.38)


def window(points: np.ndarray) -> np.ndarray:
    """(..., 1) how much sun the window's frame lets through to (..., 3) points."""
    # Where the ray to the sun crosses the window's wall, which faces x.
    crossing = points - points[..., :1] * (TO_SUN / TO_SUN[0]).astype(np.float32)
    y, z = crossing[..., 1:2], crossing[..., 2:]
    return ramp(np.abs(y), 3.9, 2.7) * ramp(z, 5.0, 4.2) * ramp(z, -2.8, -1.6)


def bake(
    points: np.ndarray, normals: np.ndarray, mesh: tuple[np.ndarray, np.ndarray], detail: int
) -> np.ndarray:
    """(N, 5) float32 at (N, 3) points: the room's RGB light, its open share, and the sun's.

    `mesh` is the vertices and triangles that cast shadows; `detail` is a shadow map's side.
    """
    # The room is sampled over the whole sphere, so the counter lights things from below.
    around = _spiral(_ROOM_RAYS, np.array([0.1, 0.2, 1.0]), math.pi)
    weights = np.zeros((_ROOM_RAYS + _SUN_RAYS, 5), np.float32)
    weights[:_ROOM_RAYS, :4] = np.column_stack([room(around), np.ones(_ROOM_RAYS)]) * 4 / _ROOM_RAYS
    weights[_ROOM_RAYS:, 4] = 1 / _SUN_RAYS
    lights = [(towards, detail // 2) for towards in around]
    lights += [(towards, detail) for towards in _spiral(_SUN_RAYS, TO_SUN, _SUN_RADIUS)]

    def shadow_map(light: tuple[np.ndarray, int]) -> tuple[Camera, np.ndarray]:
        towards, side = light
        camera = Camera.with_fov(side, side, math.degrees(_REACH / _DISTANCE))
        camera = camera.looking_at(_MIDDLE + _DISTANCE * towards, _MIDDLE, (0, 0, 1))
        return camera, cast(camera, *mesh, CENTRE).nearness[..., 0]

    total = np.zeros((len(points), 5), np.float32)

    def add(camera: Camera, nearness: np.ndarray, weight: np.ndarray) -> None:
        pose = camera.world_to_camera
        for_spans(
            len(points),
            1 << 16,
            lambda a, b: _gather(
                points[a:b], normals[a:b], pose, camera.fx, nearness, weight, total[a:b]
            ),
        )

    for (camera, nearness), weight in zip(stream(shadow_map, lights), weights, strict=True):
        add(camera, nearness, weight)
    return total


def _spiral(count: int, axis: np.ndarray, radius: float) -> np.ndarray:
    """(count, 3) directions spread evenly within `radius` radians of an axis."""
    index = np.arange(count)[:, None]
    cos = 1 - (1 - math.cos(radius)) * (index + 0.5) / count
    first, second = units(np.array([side := np.cross(axis, (1, 0, 0)), np.cross(axis, side)]))
    circle = first * np.cos(_GOLDEN_ANGLE * index) + second * np.sin(_GOLDEN_ANGLE * index)
    return cos * unit(axis) + np.sqrt(1 - cos**2) * circle


@kernel
def _gather(
    points: np.ndarray,
    normals: np.ndarray,
    pose: np.ndarray,  # (4, 4) stage to light
    focal: float,
    nearness: np.ndarray,  # (side, side)
    weight: np.ndarray,  # (5,)
    total: np.ndarray,
) -> None:
    side = len(nearness)
    lift = 1.2 * _REACH / side  # off the surface, or it would shadow itself
    for i in range(len(points)):
        facing = -(
            pose[2, 0] * normals[i, 0] + pose[2, 1] * normals[i, 1] + pose[2, 2] * normals[i, 2]
        )
        if weight[4] == 0 and facing <= 0:
            continue
        x, y, z = pose[0, 3], pose[1, 3], pose[2, 3]
        for axis in range(3):
            # Sunlight also reaches the back of petals, and shines through.
            place = points[i, axis] + (lift if facing > 0 else -lift) * normals[i, axis]
            x, y, z = (
                x + pose[0, axis] * place,
                y + pose[1, axis] * place,
                z + pose[2, axis] * place,
            )
        column, row = int(x * focal / z + side / 2), int(y * focal / z + side / 2)
        if 0 <= column < side and 0 <= row < side and nearness[row, column] * (z - lift) > 1:
            continue
        # Light from below comes off the counter, which is in shadow close under things.
        facing *= min(0.25 + 1.5 * points[i, 2], 1.0) if pose[2, 2] > 0 else 1.0
        for channel in range(4):
            total[i, channel] += facing * weight[channel]
        total[i, 4] += weight[4]
