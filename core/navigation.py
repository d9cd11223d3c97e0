"""Where the viewer's camera is, and what drags, wheels and keys do to it.

Drags are in picture heights. In every kind of scene, what is near follows the hand.
"""

import math
from dataclasses import replace

import numpy as np

from .camera import Camera
from .comparison import Comparison
from .light_field import LightField
from .orbit import Orbit
from .paths import Track, grid_orbit, orbit_track
from .splats import Splats


class Navigator:
    """Steps through stored views, where there is nothing to draw between them."""

    is_free = False

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.view: int | None = comparison.home  # None away from the stored views
        self.last_view = comparison.home

    def camera(self, viewport: tuple[int, int]) -> Camera | None:
        """The camera to draw with, given the pixels there are to show it in."""
        return None

    def go_to(self, view: int) -> None:
        self.view = self.last_view = view

    def reset(self) -> None:
        self.go_to(self.comparison.home)

    def step(self, right: int, down: int) -> None:
        if (grid := self.comparison.grid) is None:
            self.go_to((self.last_view + right + down) % len(self.comparison))
        else:
            self.go_to(grid.nearest(grid.offset(self.last_view) + np.array([right, down])))

    def drag(self, right: float, down: float) -> None:
        pass

    def fly(self, right: float, down: float, forward: float) -> None:
        """Move for this many seconds in each direction."""

    def orbit_path(self) -> Track | None:
        return None

    def follow(self, camera: Camera) -> None:
        """Move to one of the cameras of `orbit_path`."""

    def take_place_of(self, other: Navigator) -> None:
        """Stand where it did, in a comparison that was opened again."""
        self.go_to(min(other.last_view, len(self.comparison) - 1))


class GridNavigator(Navigator):
    """Slides over a light field's grid, and steps towards or away from its scene."""

    is_free = True

    def __init__(self, comparison: Comparison, field: LightField) -> None:
        super().__init__(comparison)
        self.field = field
        self.offset = field.offset(field.home)  # (u, v)
        self.advance = 0.0  # from -1 to 1, of the longest step

    def camera(self, viewport: tuple[int, int]) -> Camera:
        rig = self.field.rig
        longest = 0.3 * rig.depth(self.field.disparity.near) if self.advance else 0
        return rig.camera(*self.offset.tolist(), z=self.advance * longest)

    def go_to(self, view: int) -> None:
        self._move(self.field.offset(view), 0)

    def drag(self, right: float, down: float) -> None:
        self._move(
            self.offset - 2.5 * self.field.reach.max() * np.array([right, down]), self.advance
        )

    def fly(self, right: float, down: float, forward: float) -> None:
        offset = self.offset + self.field.reach.max() * np.array([right, down])
        self._move(offset, self.advance + forward)

    def orbit_path(self) -> Track:
        return grid_orbit(self.field)

    def follow(self, camera: Camera) -> None:
        self._move(self.field.offset_of(camera), 0)

    def take_place_of(self, other: Navigator) -> None:
        if isinstance(other, GridNavigator):
            self._move(other.offset, other.advance)

    def _move(self, offset: np.ndarray, advance: float) -> None:
        self.offset = np.clip(offset, -self.field.reach, self.field.reach)
        self.advance = round(min(max(advance, -1), 1), 9)
        self.last_view = self.field.nearest(self.offset)
        stored = np.allclose(self.offset, self.field.offset(self.last_view), rtol=0, atol=1e-7)
        self.view = self.last_view if stored and not self.advance else None


class OrbitNavigator(Navigator):
    """Orbits, pans, zooms and flies among splats."""

    is_free = True
    _UP_AXES = ((0, 0, 1), (0, 1, 0), (0, 0, -1), (1, 0, 0), (-1, 0, 0), (0, -1, 0))

    def __init__(self, comparison: Comparison, splats: Splats, viewport: tuple[int, int]) -> None:
        super().__init__(comparison)
        self._splats, self._viewport, self._axis = splats, viewport, 0
        self.orbit = Orbit.among(comparison.cameras, comparison.cameras[0], splats)
        self._ups = [splats.up, *(axis for axis in self._UP_AXES if splats.up @ axis < 0.999)]
        self._subject = self.orbit.pivot
        self.reset()

    def camera(self, viewport: tuple[int, int]) -> Camera:
        self._viewport, camera = viewport, self.orbit.camera
        if self.view is not None:
            return camera
        if not self.comparison.has_views:
            return replace(Camera.with_fov(*viewport), world_to_camera=camera.world_to_camera)
        return camera.scaled(min(np.divide(viewport, camera.size)))

    def go_to(self, view: int) -> None:
        super().go_to(view)
        camera = self.comparison.cameras[view]
        depth = max(float(camera.project(self._subject)[2]), 0.1 * self._splats.bounds[1])
        self.orbit = replace(self.orbit, camera=camera, distance=depth)

    def reset(self) -> None:
        if self.comparison.has_views and not self._axis:
            super().reset()
        else:
            lens = (
                self.orbit.camera if self.comparison.has_views else Camera.with_fov(*self._viewport)
            )
            self._leave(Orbit.framing(self._splats, lens, self._ups[self._axis]))

    def step(self, right: int, down: int) -> None:
        if self.comparison.has_views:
            super().step(right, down)
        else:
            self._leave(self.orbit.turned(-math.radians(10 * right), -math.radians(10 * down)))

    def next_up_axis(self) -> str:
        """Stand the scene on another axis, and name the one that now points up."""
        self._axis = (self._axis + 1) % len(self._ups)
        if not self._axis:
            self.orbit = Orbit.among(self.comparison.cameras, self.orbit.camera, self._splats)
        self.reset()
        axis = int(np.abs(self.orbit.up).argmax())
        return "−+"[bool(self.orbit.up[axis] > 0)] + "xyz"[axis]

    def drag(self, right: float, down: float) -> None:
        self._leave(self.orbit.turned(math.pi * right, math.pi * down))

    def look(self, right: float, down: float) -> None:
        span = self._span()
        self._leave(self.orbit.looked(-span * right, -span * down))

    def pan(self, right: float, down: float) -> None:
        span = self._span()
        self._leave(self.orbit.moved(-span * right, -span * down, 0))

    def zoom(self, factor: float) -> None:
        radius = self._splats.bounds[1]
        distance = min(max(self.orbit.distance / factor, 1e-3 * radius), 1e3 * radius)
        self._leave(self.orbit.zoomed(self.orbit.distance / distance))

    def fly(self, right: float, down: float, forward: float) -> None:
        self._leave(self.orbit.moved(0.6 * right, 0.6 * down, 0.6 * forward))

    def centre_on(self, point: np.ndarray) -> None:
        self._leave(self.orbit.centred_on(point))

    def orbit_path(self) -> Track:
        return orbit_track(self.orbit)

    def follow(self, camera: Camera) -> None:
        self._leave(replace(self.orbit, camera=camera))

    def take_place_of(self, other: Navigator) -> None:
        super().take_place_of(other)
        if isinstance(other, OrbitNavigator) and other.view is None:
            self._leave(other.orbit)

    def _span(self) -> float:
        """The picture's height at the pivot, in pivot distances."""
        return self.orbit.camera.height / self.orbit.camera.fy

    def _leave(self, orbit: Orbit) -> None:
        self.orbit, self.view = orbit, None


def navigator_for(comparison: Comparison, viewport: tuple[int, int]) -> Navigator:
    if comparison.field is not None:
        return GridNavigator(comparison, comparison.field)
    if comparison.splats is not None:
        return OrbitNavigator(comparison, comparison.splats, viewport)
    return Navigator(comparison)
