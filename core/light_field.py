"""Light fields: views on a grid, and the camera rig that places them in space."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from .camera import Camera
from .errors import InputError
from .parallax import DisparityRange, measure_disparity
from .views import Picture, Views

Direction = Literal["right", "left", "down", "up"]

_COMFORTABLE_DEPTH = 4.0  # world units to the middle of an uncalibrated field


class Layout(NamedTuple):
    """How the camera moves as the first and the second index in the file names rise."""

    scheme: str
    first: Direction
    second: Direction

    @property
    def declared(self) -> bool:
        """Whether the user stated it, rather than the names suggesting it."""
        return self.scheme == "scene.toml"

    def arrange(self, by_index: np.ndarray) -> np.ndarray:
        """Turn a table ordered by the two indices into rows going down and columns going right."""
        flips = [-1 if direction in ("left", "up") else 1 for direction in self[1:]]
        table = by_index[:: flips[0], :: flips[1]]
        return table.T if self.first in ("left", "right") else table

    def __str__(self) -> str:
        return f"{self.scheme}: the camera moves {self.first}, {self.second} as the indices rise"


@dataclass(frozen=True)
class Rig:
    """Cameras on the plane z = 0, all facing +z.

    The view `u` columns right of and `v` rows below the grid's centre sits at
    (u, v, 0) * baseline, with its principal point moved by (u, v) * shift. `origin` is added to
    (u, v) first, so that the views cut from a larger grid stay where they were.
    """

    width: int
    height: int
    focal: float  # pixels
    baseline: float  # world units between neighbouring views
    shift: float = 0.0  # pixels per view; 0 for parallel cameras
    origin: tuple[float, float] = (0.0, 0.0)  # views

    @property
    def optics(self) -> tuple[float, float, float]:
        """Focal length, baseline and shift: what places a light field's scene in space."""
        return float(self.focal), float(self.baseline), float(self.shift)

    def camera(self, u: float, v: float, z: float = 0.0) -> Camera:
        u, v = u + self.origin[0], v + self.origin[1]
        cx, cy = self.width / 2 + u * self.shift, self.height / 2 + v * self.shift
        matrix = np.eye(4)
        matrix[:3, 3] -= (u * self.baseline, v * self.baseline, z)
        return Camera(self.width, self.height, self.focal, self.focal, cx, cy, matrix)

    def depth(self, disparity: Any) -> Any:
        """The z of points that move `disparity` pixels per view; infinity is kept finite."""
        return self.focal * self.baseline / np.maximum(disparity + self.shift, 1e-3)


class LightField(Views):
    """Pictures row by row from the top left, whatever order their files are named in."""

    def __init__(
        self,
        path: Path,
        pictures: Sequence[Picture],
        shape: tuple[int, int],
        layout: Layout,
        calibration: dict[str, Any] | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        super().__init__(path, pictures, notes=notes)
        self.rows, self.cols = shape
        self.layout = layout
        self.calibration = calibration or {}  # the rig's fields that are known
        self.whole = self  # the field that `central` cut this one from
        # How its one picture was cut, and that picture's size; a test of that size is cut alike.
        self.tiling: tuple[str, int, int, tuple[int, int]] | None = None
        # Its pictures in rows as they run, if they might run as a raster or as a serpentine.
        self.running: np.ndarray | None = None
        self._rig_owner: LightField | None = None

    @property
    def kind(self) -> str:
        return "light-field"

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.cols

    @property
    def size(self) -> tuple[int, int]:
        return self.pictures[0].size

    @property
    def home(self) -> int:
        return self.rows // 2 * self.cols + self.cols // 2

    @property
    def reach(self) -> np.ndarray:
        """(2,) how many views the grid extends from its centre, across and down."""
        return np.array([self.cols - 1, self.rows - 1]) / 2

    @property
    def has_guessed_rig(self) -> bool:
        return "baseline" not in self.calibration

    @property
    def off_centre(self) -> tuple[int, int]:
        """1 where `central` could not centre the rows or the columns."""
        return (self.whole.rows - self.rows) % 2, (self.whole.cols - self.cols) % 2

    def offset(self, view: int) -> np.ndarray:
        """(2,) a stored view's (u, v)."""
        return np.array([view % self.cols, view // self.cols]) - self.reach

    def nearest(self, offset: np.ndarray) -> int:
        col, row = np.rint(np.clip(offset + self.reach, 0, 2 * self.reach))
        return int(row * self.cols + col)

    @cached_property
    def disparity(self) -> DisparityRange:
        """Measured between the middle view and the ones before it."""
        home = self.home
        neighbours = {0: home - 1} if self.cols > 1 else {}
        neighbours |= {1: home - self.cols} if self.rows > 1 else {}
        others = {axis: self.pictures[view].image() for axis, view in neighbours.items()}
        return measure_disparity(self.pictures[home].image(), others)

    @cached_property
    def rig(self) -> Rig:
        if self._rig_owner:
            return self._rig_owner.rig
        if self.whole is not self:
            rig = self.whole.rig
            u, v = np.subtract(rig.origin, np.divide(self.off_centre[::-1], 2)).tolist()
            return replace(rig, origin=(u, v))
        known = self.calibration
        focal = known.get("focal", float(self.size[0]))
        shift, baseline = known.get("shift"), known.get("baseline")
        if shift is None:
            # The least shear that keeps the farthest point within 5 times the nearest.
            far, _, near = self.disparity
            shift = max(0.0, max(near - far, 0.5) / 4 - far)
        if baseline is None:
            baseline = _COMFORTABLE_DEPTH * max(self.disparity.middle + shift, 0.125) / focal
        return Rig(*self.size, focal, baseline, shift, known.get("origin", (0.0, 0.0)))

    @cached_property
    def cameras(self) -> tuple[Camera, ...]:  # pyright: ignore[reportIncompatibleMethodOverride]
        return tuple(self.rig.camera(*self.offset(view)) for view in range(len(self)))

    def offset_of(self, camera: Camera) -> np.ndarray:
        """(2,) the (u, v) on the grid's plane that a camera stands over."""
        return camera.position[:2] / self.rig.baseline - self.rig.origin

    def view_at(self, camera: Camera) -> int | None:
        view = self.nearest(self.offset_of(camera))
        return view if self.rig.camera(*self.offset(view)).matches(camera) else None

    def select(self, table: np.ndarray, note: str | None = None) -> LightField:
        """The field made of the views whose numbers stand in a (rows, cols) table."""
        pictures = [self.pictures[view] for view in table.ravel()]
        notes = (*self.notes, note) if note else self.notes
        return LightField(self.path, pictures, table.shape, self.layout, self.calibration, notes)

    def central(self, count: int) -> LightField:
        """The central `count` x `count` views; a single row or column stays one."""
        rows, cols = (1 if side == 1 else count for side in self.shape)
        if count < 1 or rows > self.rows or cols > self.cols:
            message = f"has {self.rows}x{self.cols} views, so no central {count}x{count}."
            raise InputError(self.path, f"{message} Ask for fewer.")
        top, left = (self.rows - rows) // 2, (self.cols - cols) // 2
        off_centre = (self.rows - rows) % 2, (self.cols - cols) % 2
        note = f"{count}x{count} views cannot be centred; they lie half a view up or left"
        table = np.arange(len(self)).reshape(self.shape)[top : top + rows, left : left + cols]
        field = self.select(table, note if any(off_centre) else None)
        field.whole = self
        return field

    def in_rig_of(self, other: LightField) -> LightField:
        field = self.select(np.arange(len(self)).reshape(self.shape))
        field._rig_owner, field.whole = other, field if self.whole is self else self.whole
        return field

    def describe(self) -> dict[str, object]:
        rig = {key: getattr(self.rig, key) for key in ("focal", "baseline", "shift")}
        return super().describe() | {
            "rows": self.rows,
            "cols": self.cols,
            "layout": str(self.layout),
            "disparity": self.disparity._asdict(),
            "rig": rig,
        }
