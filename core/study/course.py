"""Lays a scene's route out in space: the camera, or the stored view, at each of its stops."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..camera import Camera, unit
from ..errors import PlenoscopeError
from ..light_field import LightField
from ..orbit import Orbit
from ..paths import ORBIT_RATE, VIEWS_PER_SECOND, Track, grid_orbit, orbit_track, serpentine
from ..splats import Splats
from ..upright import USUAL_UP
from .methods import Mode
from .route import Pose, Route
from .settings import Viewing

_SPLAT_SIZE = (800, 600)
_SPLAT_GRID = (9, 21)  # the stops in pitch and yaw


@dataclass(frozen=True, eq=False)
class Course:
    route: Route
    cameras: tuple[Camera, ...]  # one a stop; none for plain pictures
    stored: bool  # whether the stops are stored views, whose pictures are shown as they are
    between: Callable[[Pose], Camera] | None = None  # for free movement


def over_grid(field: LightField, track: Track | None, viewing: Viewing, mode: Mode) -> Course:
    if mode == "passive" and (viewing.path == "cameras" or (viewing.path == "auto" and track)):
        return _along(_recorded(track), viewing)
    part = field.central(viewing.central) if viewing.central else field
    numbers = {picture: view for view, picture in enumerate(field.pictures)}
    table = np.reshape([numbers[picture] for picture in part.pictures], part.shape)
    rows, cols = (slice((n - 1) % viewing.stride // 2, None, viewing.stride) for n in part.shape)
    table = table[rows, cols]
    first, last = field.offset(table[0, 0]), field.offset(table[-1, -1])
    middle, reach = (first + last) / 2, (last - first) / 2

    def between(pose: Pose) -> Camera:
        # Rounded, so that a pose at a stop gives the stored view.
        return field.rig.camera(*np.round(middle + reach * (pose.x, pose.y), 4).tolist())

    if mode == "passive" and viewing.path == "orbit":
        return _along(grid_orbit(field, viewing.frames, middle, reach), viewing, closed=True)
    views, names = table.ravel().tolist(), field.names
    cameras = tuple(field.cameras[view] for view in views)
    route = _route([names[view] for view in views], table.shape, [field.size], viewing)
    route.free = mode == "interactive" and viewing.movement == "free"
    return Course(route, cameras, True, between if route.free else None)


def through_pictures(
    sizes: dict[str, tuple[int, int]], cameras: Sequence[Camera], viewing: Viewing
) -> Course:
    """A capture's photos or plain pictures, as one row."""
    if viewing.path not in ("auto", "cameras") or viewing.movement == "free":
        raise PlenoscopeError(
            "There is nothing to draw between these pictures. Leave path and movement on auto."
        )
    names = list(sizes)[:: viewing.stride]
    route = _route(names, (1, len(names)), [sizes[name] for name in names], viewing)
    return Course(route, tuple(cameras[:: viewing.stride]), True)


def among_splats(
    splats: Splats, track: Track | None, start: Camera | None, viewing: Viewing, mode: Mode
) -> Course:
    if viewing.path == "serpentine":
        raise PlenoscopeError("A serpentine needs a light field. Name one as the scene's cameras.")
    if mode == "passive" and (viewing.path == "cameras" or (viewing.path == "auto" and track)):
        recorded = _recorded(track)
        cameras = {name: _sized(camera, viewing) for name, camera in recorded.cameras.items()}
        return _along(replace(recorded, cameras=cameras), viewing)

    known = list(track.cameras.values()) if track else [start] if start else []
    if known:
        orbit = Orbit.among(known, _sized(start or known[0], viewing), splats)
        orbit = replace(orbit, up=unit(np.array(viewing.up))) if viewing.up else orbit
    else:
        lens = Camera.with_fov(*viewing.size or _SPLAT_SIZE)
        orbit = Orbit.framing(splats, lens, viewing.up or USUAL_UP)
    if mode == "passive":
        return _along(orbit_track(orbit, viewing.frames), viewing, closed=True)

    def between(pose: Pose) -> Camera:
        turn = -math.radians(viewing.yaw * pose.x), -math.radians(viewing.pitch * pose.y)
        return orbit.turned(*turn).zoomed(viewing.zoom**pose.z).camera

    shape = (_SPLAT_GRID[0] if viewing.pitch else 1, _SPLAT_GRID[1])
    route = _route([], shape, [orbit.camera.size], viewing)
    poses = [route.at(stop) for stop in range(math.prod(shape))]
    route.views = [f"right{viewing.yaw * p.x:+g}_down{viewing.pitch * p.y:+g}" for p in poses]
    route.free = viewing.movement != "snap"
    route.zooms = route.free and viewing.zoom > 1
    return Course(route, tuple(map(between, poses)), False, between if route.free else None)


def _recorded(track: Track | None) -> Track:
    if track is None:
        raise PlenoscopeError('The path "cameras" needs a recording. Give the scene `cameras`.')
    return track


def _sized(camera: Camera, viewing: Viewing) -> Camera:
    """With its whole field of view within the size, if one is set."""
    return camera.scaled(min(np.divide(viewing.size, camera.size))) if viewing.size else camera


def _along(track: Track, viewing: Viewing, closed: bool = False) -> Course:
    names = list(track.cameras)[:: 1 if closed else viewing.stride]
    cameras = tuple(track.cameras[name] for name in names)
    route = _route(names, (1, len(names)), [camera.size for camera in cameras], viewing)
    if closed:
        route.closed, route.rate = True, viewing.rate or ORBIT_RATE
    return Course(route, cameras, False)


def _route(
    names: list[str], shape: tuple[int, ...], sizes: list[tuple[int, int]], viewing: Viewing
) -> Route:
    widest, tallest = viewing.crop or (math.inf, math.inf)
    shown = {(int(min(width, widest)), int(min(height, tallest))) for width, height in sizes}
    if len(shown) > 1:
        least = [min(sides) for sides in zip(*sizes, strict=True)]
        raise PlenoscopeError(f"Its views differ in size. Set crop = {least} under [viewing].")
    rows, cols = shape
    order, rate = serpentine(rows, cols), viewing.rate or VIEWS_PER_SECOND
    return Route(views=names, shape=(rows, cols), size=shown.pop(), order=order, rate=rate)
