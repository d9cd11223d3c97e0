"""Opens every stimulus of a study, and finds what would go wrong before an observer does."""

import os
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ...core.errors import PlenoscopeError
from ...core.image import Image
from ...core.metrics import METRICS
from ...core.metrics.sheet import black_views
from ...core.parallel import stream
from ...core.progress import Progress, no_progress
from ...core.study.cast import Cast, Version, casts_of
from ...core.study.course import Course
from ...core.study.folder import SessionFolder, hashes_in
from ...core.study.methods import REFERENCE, Mode
from ...core.study.records import Catalogue, SceneFacts
from ...core.study.route import Pose, Route
from ...core.study.study_file import StudyFile
from ...core.toml_file import Place
from ..engine import Engine
from .clips import Clip, draw_ahead, frames_folder, picture_at

_BASE_MEMORY = 600 << 20  # bytes that the program takes by itself


class Survey:
    """Raises one error that lists every mistake. `thorough` also decodes every view."""

    def __init__(
        self,
        file: StudyFile,
        engine: Engine,
        progress: Progress = no_progress,
        thorough: bool = False,
    ) -> None:
        self.file, self.engine, self.casts = file, engine, casts_of(file)
        self.catalogue: Catalogue = {}
        self.clips: dict[tuple[str, Mode, str], Clip] = {}  # by scene, mode and name; unless free
        self.draw_seconds: dict[tuple[str, str], float] = {}  # a frame, where movement is free
        self.warnings: list[str] = []
        self._mistakes: list[tuple[Place, str]] = []
        self._thorough = thorough
        total, done = sum(len(cast.paths) for cast in self.casts.values()), 0
        for cast in self.casts.values():
            for _ in self._open_scene(cast):
                progress("Opening the stimuli", done := done + 1, total)
        if self._mistakes:
            raise file.mistakes(self._mistakes)

    @property
    def pictures(self) -> int:
        """Side by side in a trial."""
        return self.file.study.task(1).pictures

    @property
    def memory(self) -> int:
        """Bytes, at most: a trial and the next, at four bytes a pixel."""
        routes = [route for facts in self.catalogue.values() for route in facts.routes.values()]
        largest = max(4 * len(route.views) * route.size[0] * route.size[1] for route in routes)
        return _BASE_MEMORY + 2 * self.pictures * largest

    @property
    def to_draw(self) -> int:
        """Bytes of frames that are still to be drawn ahead."""
        return sum({c.path: c.nbytes for c in self.clips.values() if not c.is_ready}.values())

    @property
    def slowest_draw(self) -> tuple[float, str]:
        """Seconds for the slowest trial's pictures in free movement, and its scene."""
        trials = [(0.0, "")]
        for scene in self.casts:
            times = sorted(t for (own, _), t in self.draw_seconds.items() if own == scene)
            trials.append((sum(times[-self.pictures :]), scene))
        return max(trials)

    def obstacles(self) -> list[str]:
        """Why the study cannot be run on this machine, whatever its screen."""
        found, (seconds, scene) = [], self.slowest_draw
        if seconds * (least := self.file.study.timing.min_rate) > 1:
            found.append(
                f"This machine draws {scene} at {1 / seconds:.0f} frames a second, and free "
                f'movement needs {least:g}. Set movement = "snap" under [viewing], '
                "or use a faster GPU."
            )
        if parted := SessionFolder(self.file).parted_from(hashes_in(self.catalogue)):
            found.append(
                f"Sessions that would no longer count: {len(parted)}, such as {parted[0]}. "
                "Undo that change or, if they were pilots, move them out of their folder."
            )
        if os.name == "posix":
            held = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
            if self.memory > held:
                found.append(
                    f"Trials need {self.memory / 1e9:.1f} GB of memory, and this machine has "
                    f"{held / 1e9:.1f}. Set central, stride or crop under [viewing]."
                )
        return found

    def confirm(self) -> None:
        """That the study and its stimuli are still those that were surveyed."""
        self.file.confirm()
        for scene, facts in self.catalogue.items():
            for name, content in facts.hashes.items():
                self.casts[scene].confirm(name, content)

    def prepare(self, progress: Progress = no_progress) -> None:
        draw_ahead(list(self.clips.values()), frames_folder(self.file, self.engine), progress)

    @contextmanager
    def _noting(self, place: Place) -> Iterator[None]:
        try:
            yield
        except PlenoscopeError as error:
            if all(cause != str(error) for _, cause in self._mistakes):
                self._mistakes.append((place, str(error)))

    def _open_scene(self, cast: Cast) -> Iterator[None]:
        facts, probes = None, []
        with self._noting(cast.place_of(REFERENCE)):
            cast.peak  # noqa: B018
            with self._noting(cast.place):
                routes: dict[Mode, Route] = {mode: c.route for mode, c in cast.courses.items()}
                facts = SceneFacts(
                    hashes={}, cameras=cast.cameras_hash(), routes=routes, likeness={}
                )
                self.catalogue[cast.spec.name] = facts
        for name in cast.paths:
            with self._noting(cast.place_of(name)):
                if facts is None:
                    cast.open(name)  # for its own mistakes
                    continue
                version = cast.version(name)
                self._admit(cast, name, version, facts)
                own = self._probes(cast, version)
                probes = own if name == REFERENCE else probes
                facts.likeness[name] = _likeness(probes, own)
            yield

    def _admit(self, cast: Cast, name: str, version: Version, facts: SceneFacts) -> None:
        scene, place, content = cast.spec.name, cast.place_of(name), cast.content_hash(name)
        if twin := next((other for other, value in facts.hashes.items() if value == content), None):
            self.warnings.append(self.file.at(place, f"{name} has the same content as {twin}"))
        facts.hashes[name] = content
        self.warnings += [self.file.at(place, note) for note in version.scene.notes]
        if not version.pictures and name != REFERENCE and cast.has_guessed_rig:
            message = (
                "the light field has no [rig] in a scene.toml, so check that the splats line up"
            )
            self.warnings.append(self.file.at(place, message))
        for mode, course in cast.courses.items():
            if course.between:
                self.draw_seconds[scene, name] = self._time_drawing(version, course)
            else:
                self.clips[scene, mode, name] = Clip(
                    cast, name, course, version, content, self.engine
                )
        stored = [course for course in cast.courses.values() if course.stored]
        if self._thorough and stored and version.pictures:
            views = stored[0].route.views
            levels = list(stream(lambda v: version.pictures[v].image(keep=False).level(), views))
            dark = int(black_views(np.array(levels), stored[0].route.shape[0] > 1).sum())
            if dark and name == REFERENCE:
                message = f"{dark} of its {len(views)} views are black; set central under [viewing]"
                self.warnings.append(self.file.at(place, message))

    def _probes(self, cast: Cast, version: Version) -> list[Image]:
        """Two neighbours, since one may be a key view that interpolation kept."""
        course = next(iter(cast.courses.values()))
        home = course.route.home.stop
        stops = {home, max(0, home - 1)}
        return [picture_at(self.engine, version, course, stop, cast.peak) for stop in stops]

    def _time_drawing(self, version: Version, course: Course) -> float:
        assert course.between
        times = []
        for i in range(4):  # in one cell of a light field, whose disparity the first one makes
            camera = course.between(Pose(0, 0.002 * (i + 1), 0.002, float(course.route.zooms)))
            started = time.perf_counter()
            self.engine.render(version.scene, camera).quantised(255)
            times.append(time.perf_counter() - started)
        return statistics.median(times[1:])


def _likeness(reference: list[Image], test: list[Image]) -> float:
    scores = [METRICS["ssim-rgb"](a, b).value for a, b in zip(reference, test, strict=False)]
    return round(statistics.mean(scores), 4) if scores else 1.0
