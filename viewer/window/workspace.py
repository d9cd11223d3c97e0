"""What the window shows. Widgets read it, listen to it and call it; they never call each other."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from ...core.cache import CACHE
from ...core.comparison import Comparison
from ...core.errors import PlenoscopeError
from ...core.formats.settings import UnknownError
from ...core.light_field import LightField
from ...core.metrics.apart import HELPERS
from ...core.metrics.sheet import ScoreSheet
from ...core.navigation import GridNavigator, Navigator, navigator_for
from ...core.progress import Progress
from ...core.rays import disparity_under
from ...core.splats import Splats
from ...render.engine import Engine
from ...render.marks import Marks
from ...render.overlay import Limits
from ...render.scoring import Options, Scorer
from ...render.scoring.tasks import Means
from ...render.scout import Place
from ...render.shots import Photographer, Request, Shot
from .background import Background
from .follower import Follower
from .frames import Frames
from .settings import Settings
from .sources import Sources
from .workers import Job, Worker


class Workspace(QObject):
    opened = Signal()  # another comparison, or other options
    began = Signal()  # the same, unless only the splats or the options were renewed
    reopened = Signal()  # the scenes have been read from their files
    dropped = Signal()  # those before them are no longer needed
    halted = Signal()  # the user wants long jobs to stop
    changed = Signal()  # the settings
    moved = Signal()
    failed = Signal(str)
    told = Signal(str)
    asked = Signal(object, object)  # what a scene needs to be told, and the sources to open then

    def __init__(self, engine: Engine, settings: Settings) -> None:
        super().__init__()
        self.engine = engine
        self.settings = settings
        self.sources = Sources()
        self.photographer: Photographer | None = None
        self.navigator: Navigator | None = None
        self.viewport: tuple[int, int] = (960, 640)  # device pixels for one picture
        self.room = 1.0  # device pixels that one of the picture's pixels takes
        self.frames = Frames(self.failed.emit)
        self.background = Background(self.failed.emit)
        self._loader = Worker("open", self.failed.emit)
        self._rescorer = Worker("options", self.failed.emit)
        self._focuser = Worker("focus", self.failed.emit)
        self.marks: Marks | None = None
        self.places: list[Place] = []  # the worst between the views
        self.holds: list[Callable[[], bool]] = []  # while any is true, no checkpoint is followed
        self.may_discard: Callable[[], bool] = lambda: True  # what the user has done to the scenes
        self._boxed: int | Place | None = None  # the worst view that the user went to
        self._ranking: object = None  # the test and the metric whose worst that was
        self._follower = Follower(self._may_follow)
        self._follower.outdated.connect(self._follow)  # a lambda would keep this alive for ever
        self.frames.urgent.connect(self.background.give_way)
        self.background.fitted.connect(self.redraw)
        self.background.finished.connect(self._complete_shot)

    @property
    def comparison(self) -> Comparison | None:
        return self.photographer.scorer.comparison if self.photographer else None

    @property
    def options(self) -> Options:
        return self.photographer.scorer.options if self.photographer else Options()

    @property
    def shot(self) -> Shot | None:
        return self.frames.shot

    @property
    def sheet(self) -> ScoreSheet | None:
        return self.background.sheet

    @property
    def field(self) -> LightField | None:
        return self.navigator.field if isinstance(self.navigator, GridNavigator) else None

    @property
    def is_busy(self) -> bool:
        jobs = self._loader, self._rescorer, self._focuser, self.frames
        return any(job.is_busy for job in jobs) or self.background.is_scoring

    @property
    def can_score(self) -> bool:
        return bool(self.photographer and self.photographer.scorer.can_score(self.settings.metric))

    @property
    def is_ranked(self) -> bool:
        """Whether every view of the current test has its score."""
        return bool(self.sheet and self.sheet.scored[self.settings.test].all())

    @property
    def score_title(self) -> str:
        """The metric with its options, which must be named wherever a score appears."""
        return ", ".join(filter(None, [self.settings.metric.label, str(self.options)]))

    @property
    def view_limits(self) -> Limits:
        """The view map's colours span all tests' scores, or with auto range this test's."""
        metric, only = (
            self.settings.metric,
            self.settings.test if self.settings.auto_range else None,
        )
        return (self.sheet.spread(metric, only) if self.sheet else None) or metric.scale.limits

    def worst_views(self) -> list[int]:
        return self.sheet.worst(self.settings.test, self.settings.metric) if self.sheet else []

    def worst_spots(self) -> list[int | Place]:
        return [*self.places, *self.worst_views()]

    @property
    def spot(self) -> int | Place | None:
        """The view or the place that the camera is at."""
        view = self.navigator.view if self.navigator else None
        return self._boxed if self._boxed is not None else view

    def list_places(self, places: list[Place]) -> None:
        self.places, at = places, self._boxed
        if isinstance(at, Place):
            self._boxed = next((place for place in places if place.camera is at.camera), at)
        self.background.scores_changed.emit()

    def progress_of(self, job: Job) -> Progress:
        return lambda *news: job.post(self.background.progressed.emit, *news)

    def _may_follow(self) -> bool:
        return self.settings.follow and not (self.is_busy or any(hold() for hold in self.holds))

    def _follow(self) -> None:
        self.open(self.sources, following=True)

    def open(self, sources: Sources, following: bool = False) -> None:
        """In the background. If that fails, what is open stays open."""
        if not (following or self.may_discard()):
            return
        same_reference = sources.reference and sources.reference == self.sources.reference
        keep = same_reference or sources == self.sources
        options = self.options if keep else Options(display=self.options.display)

        def work(job: Job) -> None:
            try:
                comparison = (named := sources.unlisted()).open()
            except UnknownError as question:
                job.post(self.told.emit, "")
                job.post(self.asked.emit, question, sources)
                return
            except PlenoscopeError:
                if following:  # it may be half written, and is tried again once it changes
                    return
                raise
            scorer = window_scorer(comparison, self.engine, options) if comparison else None
            navigator = prepare_navigator(scorer, self.viewport)
            job.post(self.adopt, named, scorer, navigator, following)

        if not following:
            self.told.emit("Opening…")
        self._loader.drop()
        self._loader.submit(work)

    def adopt(
        self,
        sources: Sources,
        scorer: Scorer | None,
        navigator: Navigator | None,
        following: bool = False,
    ) -> None:
        if following and any(hold() for hold in self.holds):  # one began during the loading
            self._follower.remind()
            return
        if self.photographer:
            CACHE.clear()
            self.dropped.emit()
        if sources != self.sources:
            self._rescorer.drop()
        reloaded, before = sources == self.sources, self.navigator
        if reloaded and navigator and before:
            navigator.take_place_of(before)
        test = self.settings.test if reloaded else 0
        self.sources, self.navigator, self._boxed = sources, navigator, None
        if not following:
            self.settings = self.settings.for_scenes(scorer, test, self.can_score)
        self._focuser.drop()
        entries = scorer.comparison.entries if scorer else []
        splats = [entry.scene for entry in entries if isinstance(entry.scene, Splats)]
        self._follower.watch(splats, afresh=not following)
        newest = (os.path.relpath(own.files[0], own.path.parent) for own in splats)
        self.told.emit(f"Now showing {', '.join(newest)}" if following else "")
        self.marks = None
        self.reopened.emit()
        self._use(scorer, following)

    def replace_test(self, name: str, splats: Splats) -> None:
        assert self.comparison and self.navigator
        changed = self.navigator.comparison = self.comparison.with_test(
            self.settings.test, name, splats
        )
        self._use(window_scorer(changed, self.engine, self.options), renewed=True)

    def set_options(self, options: Options) -> None:
        if comparison := self.comparison:
            self._rescorer.submit(
                lambda job: job.post(
                    self._use, window_scorer(comparison, self.engine, options), True
                )
            )

    def _use(self, scorer: Scorer | None, renewed: bool = False) -> None:
        if scorer and self.navigator and scorer.comparison is not self.navigator.comparison:
            self.set_options(scorer.options)  # they were for a checkpoint that has been replaced
            return
        self.photographer = Photographer(scorer) if scorer else None
        self.frames.clear(keep_shot=renewed)
        self.background.sheet = None
        self.opened.emit()
        if not renewed:
            self.began.emit()
        self.redraw()
        self.background.start(scorer, self.settings.metric, self.settings.test)
        self.changed.emit()

    def change(self, **changes: Any) -> None:
        before, self.settings = self.settings, replace(self.settings, **changes)
        if self.settings == before:
            return
        metric, test = self.settings.metric, self.settings.test
        if changes.keys() & {"metric", "test", "layer", "auto_range", "lens"}:
            self.redraw(moving="lens" in changes)  # first, so that the other views wait for it
        if (metric, test) != (before.metric, before.test) and self.photographer:
            self.background.start(self.photographer.scorer, metric, test)
        self.changed.emit()

    def stop_scoring(self) -> None:
        self.frames.stop_measuring("stopped")
        self.halted.emit()
        if self.background.is_scoring:
            self.background.stop()
        self.background.progressed.emit("", 0, 0)
        self.changed.emit()

    def resume_scoring(self) -> None:
        """Also tries again what has failed."""
        if self.photographer:
            self.photographer.forget_scores()
            self.redraw()
            self.background.start(
                self.photographer.scorer, self.settings.metric, self.settings.test
            )
            self.changed.emit()

    def redraw(self, moving: bool = False) -> None:
        if self.photographer and (request := self.request):
            self.frames.want(self.photographer, request, moving, self.room)

    @property
    def request(self) -> Request | None:
        """For the exact picture that is wanted now; the shot on screen may lag behind it."""
        if not self.navigator:
            return None
        settings, view = self.settings, self.navigator.view
        return Request(
            settings.test,
            settings.metric,
            view,
            # A place is shown at the size that its listed score was made at.
            self._boxed.camera
            if isinstance(self._boxed, Place)
            else self.navigator.camera(self.viewport),
            settings.lens,
            settings.layer,
            settings.auto_range,
            boxed=self._boxed is not None,
            marks=self.marks,
        )

    def _complete_shot(self) -> None:
        if self.shot and self.shot.score and self.shot.score.note and self.settings.metric.slow:
            self.redraw()

    def navigated(self) -> None:
        """Call after moving the navigator."""
        self._boxed = None
        self.moved.emit()
        self.redraw(moving=True)

    def go_to(self, view: int | Place, boxed: bool = False) -> None:
        if self.navigator:
            if isinstance(view, Place):
                self.navigator.go_to(view.nearest)
                self.navigator.follow(view.camera)
            else:
                self.navigator.go_to(view)
            self._boxed = view if boxed else None
            self._ranking = self.settings.test, self.settings.metric
            if boxed:  # the box belongs to the view as it was scored
                self.change(lens=replace(self.settings.lens, aperture=0))
            self.moved.emit()
            self.redraw()

    def next_worst(self, step: int = 1) -> None:
        if not (views := self.worst_spots()):
            self.told.emit("No view differs from the reference" + " so far" * (not self.is_ranked))
            return
        shown = self._boxed in views and self._ranking == (self.settings.test, self.settings.metric)
        rank = (views.index(self._boxed or 0) + step) % len(views) if shown else 0
        self.go_to(views[rank], boxed=True)

    def focus_at(self, x: float, y: float) -> None:
        """Put the focal plane through what is seen at a pixel."""
        field, camera = self.field, self.shot.request.camera if self.shot else None
        if field is not None and camera:
            self._focuser.submit(
                lambda job: job.post(self._focus, disparity_under(field, camera, x, y))
            )

    def _focus(self, disparity: float) -> None:
        self.change(lens=replace(self.settings.lens, focus=disparity))
        hint = "" if self.settings.lens.aperture else "; open the aperture with ] to see it"
        self.told.emit(f"Focus at a disparity of {disparity:.2f} pixels a view{hint}")

    def close(self) -> None:
        workers = self._loader, self._rescorer, self._focuser
        for part in (self._follower, *workers, self.frames, self.background):
            part.close()
        HELPERS.close()


def window_scorer(comparison: Comparison, engine: Engine, options: Options) -> Scorer:
    """One helper process with all the cores gives the view on screen its score soonest."""
    return Scorer(comparison, engine, options, Means(processes=1))


def prepare_navigator(scorer: Scorer | None, viewport: tuple[int, int]) -> Navigator | None:
    """Does what is slow the first time, such as measuring a rig, so the GUI thread need not."""
    if scorer is None:
        return None
    if scorer.comparison.field is not None:
        scorer.comparison.field.disparity  # noqa: B018
    navigator = navigator_for(scorer.comparison, viewport)
    navigator.camera(viewport)
    return navigator
