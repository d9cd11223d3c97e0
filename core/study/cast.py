"""Opens one scene of a study: its reference and stimuli, lined up on the same stops."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..camera import Camera
from ..comparison import Comparison, Playback
from ..errors import InputError, PlenoscopeError
from ..fingerprint import cameras_hash, file_hash, scene_hash
from ..formats import open_cameras, open_scene
from ..formats import splats as splat_files
from ..formats.settings import read_settings
from ..light_field import LightField
from ..pairing import by_name, check_size, on_grid
from ..paths import Track
from ..scene import Scene
from ..splats import Splats
from ..toml_file import Place
from ..views import Picture, Views
from . import course
from .course import Course
from .methods import REFERENCE, Mode
from .study_file import StudyFile


@dataclass(frozen=True, eq=False)
class Version:
    """The reference or a stimulus."""

    scene: Scene
    pictures: dict[str, Picture] = field(default_factory=dict)  # by the stops' names


class Cast:
    """Keeps what is light (lazy pictures, cameras). Splats are opened anew each time."""

    def __init__(self, file: StudyFile, index: int) -> None:
        self.spec = spec = file.study.scene[index]
        self.place: Place = ("scene", index)
        self.paths = {REFERENCE: file.locate(spec.reference)}
        self.paths |= {stimulus.name: file.locate(stimulus.path) for stimulus in spec.stimulus}
        self._antialiased = {s.name: s.antialiased for s in spec.stimulus}
        self._antialiased[REFERENCE] = spec.antialiased
        self.file = file
        self._views: dict[str, Views] = {}

    def place_of(self, name: str) -> Place:
        if name == REFERENCE:
            return (*self.place, "reference")
        return (*self.place, "stimulus", list(self.paths).index(name) - 1, "path")

    def content_hash(self, name: str) -> str:
        path = self.paths[name]
        if path.suffix.lower() == ".ply" and not read_settings(path).model_fields_set:
            return file_hash(path)  # the same, without loading them
        return scene_hash(self.open(name))

    def confirm(self, name: str, content: str) -> None:
        """That a version still has this hash. It costs little while its files are untouched."""
        if self.content_hash(name) != content:
            raise InputError(self.paths[name], "has changed since the check. Restore it.")

    def cameras_hash(self) -> str:
        """Of the cameras that the study file names; empty if it names none."""
        recorded = list(self._track.cameras.values()) if self._track else []
        cameras = [*recorded, *([self._start] if self._start else [])]
        return cameras_hash(cameras) if cameras else ""

    def open(self, name: str) -> Scene:
        if name in self._views:
            return self._views[name]
        viewed = name != REFERENCE and _may_hold_views(self.paths[REFERENCE])
        like = self.open(REFERENCE) if viewed else None
        scene = open_scene(self.paths[name], antialiased=self._antialiased[name], like=like)
        if isinstance(scene, Views):
            self._views[name] = scene
        return scene

    @cached_property
    def peak(self) -> int:
        """Every version is rounded to this, as it is for scoring."""
        return self.open(REFERENCE).peak

    @property
    def has_guessed_rig(self) -> bool:
        return isinstance(self._lead, LightField) and self._lead.has_guessed_rig

    @cached_property
    def courses(self) -> dict[Mode, Course]:
        lead, viewing, modes = self._lead, self.spec.viewing, self.file.study.modes
        recorded = self._track if self._track and self._track.field is None else None
        if isinstance(lead, LightField):
            made = [course.over_grid(lead, recorded, viewing, mode) for mode in modes]
        elif lead is not None:
            views = Comparison([], lead, recorded)
            sizes = {picture.name: picture.size for picture in views.entries[0].pictures}
            made = [course.through_pictures(sizes, views.cameras, viewing)] * len(modes)
        else:
            splats = self.open(REFERENCE)
            assert isinstance(splats, Splats)
            made = [course.among_splats(splats, recorded, self._start, viewing, m) for m in modes]
        courses = dict(zip(modes, made, strict=True))
        if "interactive" in courses and len(courses["interactive"].route.views) < 2:
            raise PlenoscopeError("It has one view, so an observer cannot move. Use passive mode.")
        return courses

    def comparison(self, names: Sequence[str]) -> Comparison:
        """These stimuli against the reference, for scoring. They play as in a passive trial."""
        central, lead, track = self.spec.viewing.central, self._lead, None
        scenes = [self.open(name) for name in (REFERENCE, *names)]
        if central:
            scenes = [s.central(central) if isinstance(s, LightField) else s for s in scenes]
        if not any(isinstance(scene, Views) for scene in scenes):
            seen = self.courses.get("interactive") or self.courses["passive"]
            track = Track(dict(zip(seen.route.views, seen.cameras, strict=True)))
        elif not isinstance(lead, LightField):
            track = self._track
        made = Comparison(scenes[1:], scenes[0], track)
        made.rename_tests(names)
        if "passive" in self.file.study.modes:
            route, places = self.courses["passive"].route, made.view_names
            # A path that passes between the scored views has no video of them.
            scored = set(route.views) <= set(places)
            order = [places.index(route.views[stop]) for stop in route.order if scored]
            made.playback = Playback(order, route.rate, route.size) if scored else None
        return made

    def version(self, name: str) -> Version:
        scene, lead = self.open(name), self._lead
        if isinstance(scene, Splats):
            if not all(course.cameras for course in self.courses.values()):
                raise InputError(scene.path, "has no cameras to be drawn from. Add `cameras`.")
            return Version(scene)
        assert lead is not None
        if isinstance(lead, LightField):
            return self._on_grid(scene, lead)
        pictures = by_name(scene, lead.names, lead.path)
        own = dict(zip(lead.names, lead.pictures, strict=True))
        for view in next(iter(self.courses.values())).route.views:
            if view not in pictures:
                raise InputError(scene.path, f"lacks the view {view}. Add it.")
            check_size(pictures[view], own[view].size, lead.path)
        return Version(scene, pictures)

    def _on_grid(self, scene: Views, lead: LightField) -> Version:
        if not isinstance(scene, LightField):
            raise InputError(
                scene.path, f"is not a light field, as {lead.path} is. Check its names."
            )
        if (central := self.spec.viewing.central) and scene.shape != lead.shape:
            scene, lead = scene.central(central), lead.central(central)
        field = scene if scene is lead else on_grid(scene, lead, "set central = {} in [viewing]")
        return Version(field, dict(zip(lead.names, field.pictures, strict=True)))

    @cached_property
    def _lead(self) -> Views | None:
        """Whose stored views the stops are: the reference's, if it has any."""
        if _may_hold_views(self.paths[REFERENCE]) and (own := self._first_views([REFERENCE])):
            return own
        if self._track and self._track.field is not None:
            return self._track.field
        return self._first_views([n for n, path in self.paths.items() if _may_hold_views(path)])

    def _first_views(self, names: list[str]) -> Views | None:
        return next((s for s in map(self.open, names) if isinstance(s, Views)), None)

    @cached_property
    def _track(self) -> Track | None:
        return open_cameras(self.file.locate(self.spec.cameras)) if self.spec.cameras else None

    @cached_property
    def _start(self) -> Camera | None:
        return Camera.load(self.file.locate(self.spec.start)) if self.spec.start else None


def _may_hold_views(path: Path) -> bool:
    """So that splats are not loaded just to learn that they are splats."""
    return path.is_dir() or path.suffix.lower() not in splat_files.SUFFIXES


def casts_of(file: StudyFile) -> dict[str, Cast]:
    return {scene.name: Cast(file, i) for i, scene in enumerate(file.study.scene)}
