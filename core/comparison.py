"""A reference and its tests, lined up on one list of views."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from .camera import Camera
from .capture import Capture
from .errors import InputError, PlenoscopeError
from .formats import open_cameras, open_scene
from .light_field import LightField
from .pairing import distinct_names, on_grid
from .paths import PATHS, VIEWS_PER_SECOND, Track, default_orbit, named_path, serpentine
from .scene import Scene
from .shared_views import cameras_by_view, rig_notes, shared_views
from .splats import Splats
from .views import Picture, Views

_ORBIT_VIEWS = 36  # where splats are compared with splats and no cameras are given


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    scene: Scene
    pictures: tuple[Picture, ...] = ()  # one for each of the comparison's views; none for splats

    @property
    def peak(self) -> int:
        return self.scene.peak


class Playback(NamedTuple):
    """The views as a video."""

    views: list[int]
    rate: float = VIEWS_PER_SECOND
    size: tuple[int, int] | None = None  # of the central part that is shown


class Comparison:
    """The views are those of the first scene that stores any, from the reference on.

    `track` replaces their cameras, or supplies the views where all the scenes are splats.
    """

    def __init__(
        self, tests: Sequence[Scene], reference: Scene | None = None, track: Track | None = None
    ) -> None:
        scenes = [*([] if reference is None else [reference]), *tests]
        if not scenes:
            raise PlenoscopeError("Nothing to open. Give at least one scene.")
        lead = next((scene for scene in scenes if isinstance(scene, Views)), None)
        self.splats = next((scene for scene in scenes if isinstance(scene, Splats)), None)
        self._lead, self._track = lead, track
        self._origin: Comparison | None = None  # if this one runs along a path between its photos
        if isinstance(lead, LightField):
            scenes = [
                on_grid(s, lead) if isinstance(s, LightField) and s is not lead else s
                for s in scenes
            ]
        elif lead is None and track is None and self.splats is not None:
            self._track = default_orbit(self.splats, _ORBIT_VIEWS)

        self.view_names, stored, self.notes = shared_views(scenes, lead, self._track)
        lacking = len(lead) - len(self) if lead else 0
        self.left_out = f"{lacking} left out for every test" if lacking else ""
        if self.splats is not None and not self.cameras:
            message = f"has no cameras to draw {self.splats.path} from."
            raise InputError(
                scenes[0].path if lead is None else lead.path, f"{message} Add --cameras CAPTURE."
            )
        if field := self.field:
            self.notes += rig_notes(field, [s for s in scenes if isinstance(s, Splats)])
        names = [] if reference is None else distinct_names([reference.path])
        names += distinct_names([test.path for test in tests])
        entries = [Entry(*parts) for parts in zip(names, scenes, stored, strict=True)]
        self.reference = None if reference is None else entries[0]
        self.tests = entries[len(entries) - len(tests) :]
        self.notes += [f"{entry.name}: {note}" for entry in entries for note in entry.scene.notes]
        self.playback = None if self.grid is None else Playback(self.order)

    @classmethod
    def open(
        cls,
        tests: Sequence[Path | str],
        reference: Path | str | None = None,
        cameras: Path | str | None = None,
        central: int | None = None,
        antialiased: bool = False,
    ) -> Self:
        """With no reference, a trainer's output is compared with the photos that it names."""
        track = None if cameras is None else open_cameras(cameras, central)
        like = None if reference is None else open_scene(reference, central, antialiased)
        scenes = [open_scene(path, central, antialiased, like) for path in tests]
        runs = [s.training for s in (like, *scenes) if isinstance(s, Splats) and s.training]
        trained = [run.capture for run in runs if run.capture]
        if isinstance(like, Capture | None) and trained and len(runs) == len(scenes):
            like = max(trained, key=lambda capture: capture.pictures[0].size)
        if track is None and runs:
            is_posed = any(isinstance(s, Views) and s.cameras for s in (like, *scenes))
            track = None if is_posed else runs[0].track
        made = cls(scenes, like, track)
        if isinstance(like, Capture) and {own.pictures[0].size for own in trained} - {made.size(0)}:
            size = "{}x{}".format(*made.size(0))
            made.notes.append(f"all are scored at {size}, though some were trained at another size")
        return made

    def __len__(self) -> int:
        return len(self.view_names)

    @property
    def entries(self) -> list[Entry]:
        return [self.reference, *self.tests] if self.reference else self.tests

    @property
    def is_scorable(self) -> bool:
        return bool(self.reference and self.tests)

    @property
    def has_reference_anywhere(self) -> bool:
        """Whether the reference can be drawn between the views."""
        scene = self.reference.scene if self.reference else None
        return isinstance(scene, Splats) or (isinstance(scene, LightField) and bool(self.field))

    @property
    def at_photos(self) -> Comparison:
        """The same tests at the reference's own views."""
        return self._origin or self

    @property
    def has_photos(self) -> bool:
        """Whether cross-reference metrics have any to go by."""
        own = self.at_photos
        return bool(own.reference and own.reference.pictures and own.cameras)

    def along(self, path: str) -> Comparison:
        """At a named path's cameras, or a file's or folder's. Photos are only evidence there."""
        for test in self.tests:
            if not isinstance(test.scene, Splats):
                raise InputError(test.scene.path, "is not splats, so it cannot follow a --path.")
        if path.lower() in PATHS:
            own = Track(dict(zip(self.view_names, self.cameras, strict=True)), views=self.field)
            track = named_path(path.lower(), self.tests[0].scene, own)
        else:
            track = open_cameras(path)
        drawn = self.reference.scene if self.reference and not self.reference.pictures else None
        moved = Comparison([test.scene for test in self.tests], drawn, replace(track, views=None))
        moved._origin, moved.notes = self, self.notes
        return moved

    def with_test(self, test: int, name: str, splats: Splats) -> Self:
        changed = copy(self)
        changed.tests = [Entry(name, splats) if i == test else t for i, t in enumerate(self.tests)]
        return changed

    def rename_tests(self, names: Sequence[str]) -> None:
        self.tests = [replace(t, name=name) for t, name in zip(self.tests, names, strict=True)]

    def split(self, test: int) -> np.ndarray | None:
        """(views,) "training" or "held-out" for a test. None if nothing says which."""
        scene = self.tests[test].scene
        if self._origin:
            return None
        if isinstance(scene, Splats) and scene.training:
            names = scene.training.held_out
            if names is None or (names and names.isdisjoint(self.view_names)):
                return None
        elif isinstance(self._lead, Capture) and self._lead.held_out:
            names = self._lead.held_out
        else:
            return None
        return np.array(["held-out" if name in names else "training" for name in self.view_names])

    def size(self, view: int) -> tuple[int, int]:
        stored = next((entry.pictures for entry in self.entries if entry.pictures), None)
        return stored[view].size if stored else self.cameras[view].size

    @property
    def grid(self) -> LightField | None:
        """The light field whose rows and columns the views are laid out in."""
        owner = self._track.field if self._lead is None and self._track else self._lead
        return owner if isinstance(owner, LightField) else None

    @property
    def field(self) -> LightField | None:
        """The grid, if its rig also gives the cameras, so that they can move between views."""
        return self.grid if self._lead is None or self._track is None else None

    @property
    def has_views(self) -> bool:
        """False for bare splats with nothing to score: there, no viewpoint is special."""
        return (
            bool(self._lead or self._origin)
            or self.is_scorable
            or bool(self._track and self._track.path)
        )

    @property
    def order(self) -> list[int]:
        """The order in which the views are played and plotted."""
        return list(range(len(self))) if self.grid is None else serpentine(*self.grid.shape)

    @property
    def home(self) -> int:
        return 0 if self.grid is None else self.grid.home

    def view_label(self, view: int, place: str = "row {}, column {}") -> str:
        """A view's name or, where that is too long to read, its place on the grid."""
        name = self.view_names[view]
        if self.grid is None or len(name) <= 16:
            return name
        return place.format(*divmod(view, self.grid.cols))

    @cached_property
    def cameras(self) -> tuple[Camera, ...]:
        """One a view; none for plain pictures."""
        known = cameras_by_view(self._lead, self._track)
        return tuple(known[name] for name in self.view_names) if known else ()
