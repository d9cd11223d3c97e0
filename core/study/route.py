"""Where the camera can be in a trial, and how playback or an observer's hand moves it there."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

_DRAG_GAIN = 2.5  # half-ranges for a drag of one picture height, as in the main window


class Pose(NamedTuple):
    stop: int  # the nearest, in free movement
    x: float = 0.0  # from -1 to 1 across the allowed range: right,
    y: float = 0.0  # down
    z: float = 0.0  # and nearer


class Route(BaseModel):
    """The stops of one scene in one mode. They lie row by row on a grid, which may be one row."""

    views: list[str]  # the stops' names
    shape: tuple[int, int]  # rows, columns
    size: tuple[int, int]  # width and height on the screen, pixels
    order: list[int]  # in which they play
    rate: float  # stops a second
    closed: bool = False  # whether playback wraps round, rather than turning back
    free: bool = False  # whether an observer can go between the stops
    zooms: bool = False

    @property
    def seconds(self) -> float:
        return len(self.order) / self.rate

    def played(self, step: int) -> Pose:
        count = len(self.order)
        step %= count if self.closed else max(1, 2 * count - 2)
        return self.at(self.order[step if step < count else 2 * count - 2 - step])

    def at(self, stop: int) -> Pose:
        rows, cols = self.shape
        row, col = divmod(stop, cols)
        x, y = (2 * col + 1 - cols) / max(1, cols - 1), (2 * row + 1 - rows) / max(1, rows - 1)
        return Pose(stop, round(x, 6), round(y, 6))

    @property
    def home(self) -> Pose:
        rows, cols = self.shape
        return self.at(rows // 2 * cols + cols // 2)


class Steering:
    """The one camera of an interactive trial. What is near follows the hand."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self._gaps = np.array(route.shape[::-1]) - 1  # between stops, across and down
        self._bounds = np.array([*np.minimum(self._gaps, 1), route.zooms], float)
        self._place = np.array(route.home[1:])
        self.pose = route.home

    def drag(self, right: float, down: float) -> None:
        """In picture heights."""
        self._move(self._place - _DRAG_GAIN * np.array([right, down, 0]))

    def step(self, right: int, down: int) -> None:
        """To a neighbouring stop."""
        _, x, y, _ = self._route.at(self.pose.stop)
        across = np.add((x, y), 2 * np.array([right, down]) / np.maximum(self._gaps, 1))
        self._move(np.append(across, self._place[2]))

    def approach(self, notches: float) -> None:
        self._move(np.add(self._place, (0, 0, notches / 5)))

    def _move(self, place: np.ndarray) -> None:
        self._place = np.clip(place, -self._bounds, self._bounds)
        col, row = np.rint((self._place[:2] + 1) / 2 * self._gaps).astype(int).tolist()
        stop = row * self._route.shape[1] + col
        free = Pose(stop, *self._place.round(6).tolist())  # as logged, so a replay is exact
        self.pose = free if self._route.free else self._route.at(stop)
