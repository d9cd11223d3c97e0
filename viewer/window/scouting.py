"""Finds the worst viewpoints between the views, and keeps them in the list of the worst."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject

from ...core.camera import Camera
from ...core.metrics import Metric
from ...core.metrics.apart import Terms
from ...core.progress import Progress
from ...render.scout import Place, Scout
from ...render.shots import Photographer
from .workers import Job, Worker
from .workspace import Workspace

_PLACES = 6


class Scouting(QObject):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.worker = Worker("scout", self._fail)
        self._cameras: Sequence[Camera] = ()
        self._ranked_for: object = None
        self._is_search = False  # or only the scoring of known places
        workspace.began.connect(self._forget)
        workspace.changed.connect(self._keep_up)
        workspace.halted.connect(self.worker.drop)
        workspace.holds.append(lambda: self.worker.is_busy)

    @property
    def is_possible(self) -> bool:
        comparison, test = self._workspace.comparison, self._workspace.settings.test
        return bool(
            comparison and comparison.reference and comparison.tests[test].scene.kind == "splats"
        )

    def search(self) -> None:
        self._start(
            lambda scout, progress, terms: (
                scout.search(_PLACES, progress=progress, terms=terms).places
            ),
            True,
        )

    def rank(self, cameras: Sequence[Camera]) -> None:
        self._cameras = cameras
        self._start(lambda scout, progress, terms: scout.ranked(cameras, progress, terms), False)

    def _subject(self) -> tuple[Photographer | None, int, Metric | None]:
        """With no metric where the chosen one has no reference between the views."""
        workspace, metric = self._workspace, self._workspace.settings.metric
        comparison = workspace.comparison
        suits = not metric.needs.reference or (comparison and comparison.has_reference_anywhere)
        return workspace.photographer, workspace.settings.test, metric if suits else None

    def _start(self, find: Callable[[Scout, Progress, Terms], list[Place]], visit: bool) -> None:
        workspace, self._is_search = self._workspace, visit
        photographer, test, metric = self._ranked_for = self._subject()
        if not photographer:
            return

        def work(job: Job) -> None:
            scout = Scout(photographer.scorer, test, metric)
            places = find(scout, workspace.progress_of(job), Terms(dropped=job.dropped.is_set))
            job.post(self._found, places, visit)

        self.worker.drop()
        self.worker.submit(work)

    def _found(self, places: list[Place], visit: bool) -> None:
        self._cameras = [place.camera for place in places]
        self._workspace.list_places(places)
        if visit and places:
            self._workspace.go_to(places[0], boxed=True)

    def _keep_up(self) -> None:
        """The places are scored again for another test, metric or edit."""
        if self._ranked_for not in (None, self._subject()):
            searching = self.worker.is_busy and self._is_search
            self.worker.drop()
            self._ranked_for = self._subject() if self._cameras else None
            self._workspace.list_places([])
            if searching and self.is_possible:
                self.search()
            elif self._cameras and self.is_possible:
                self.rank(self._cameras)

    def _forget(self) -> None:
        self.worker.drop()
        self._cameras, self._ranked_for = (), None
        self._workspace.list_places([])

    def _fail(self, message: str) -> None:
        self._workspace.background.progressed.emit("", 0, 0)
        self._workspace.failed.emit(message)
