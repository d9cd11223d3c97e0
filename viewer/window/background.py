"""The long work on an open comparison: disparity, colour fits, scores, then reading ahead."""

import threading
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from ...core.cache import CACHE
from ...core.comparison import Comparison
from ...core.disparity import cell_at, disparity_map
from ...core.errors import InputError
from ...core.light_field import LightField
from ...core.metrics import Metric
from ...core.metrics.sheet import ScoreSheet, ViewScores
from ...render.scoring import Scorer
from .workers import Job, Worker

Round = tuple[list[int], list[int]]  # views, and the tests to score at each

_REFRESH_MS = 150


class Background(QObject):
    scores_changed = Signal()
    fitted = Signal()
    finished = Signal()
    progressed = Signal(str, int, int)

    def __init__(self, on_error: Callable[[str], None]) -> None:
        super().__init__()
        self.sheet: ScoreSheet | None = None
        self._on_error = on_error
        self._scorer: Scorer | None = None
        self._sheets: dict[Metric, ScoreSheet] = {}
        self._worker = Worker("scores", self._fail)
        self._idle = threading.Event()
        self._idle.set()
        self._complaints: set[int] = set()  # the tests whose failures have been told
        self.stopped = False  # by an error, or by the user
        self._refresh = QTimer(self, singleShot=True, interval=_REFRESH_MS)
        self._refresh.timeout.connect(self.scores_changed)

    @property
    def is_scoring(self) -> bool:
        unfinished = self.sheet is not None and not self.sheet.scored.all() and not self.stopped
        return unfinished or self._refresh.isActive()

    @property
    def can_resume(self) -> bool:
        return self.stopped or bool(
            self.sheet and self.sheet.scored.all() and self.sheet.has_failures
        )

    def give_way(self, urgent: bool) -> None:
        """A picture that the user is waiting for gets every core."""
        self._idle.clear() if urgent else self._idle.set()

    def start(self, scorer: Scorer | None, metric: Metric, first: int) -> None:
        """Test `first` is scored before the others. Scores that were made already are kept."""
        self._worker.drop()
        if scorer is not self._scorer:
            self._scorer, self._sheets = scorer, {}
        self.sheet, self.stopped, self._complaints = None, False, set()
        self.progressed.emit("", 0, 0)
        if scorer:
            views, rounds = _from_home_outwards(scorer.comparison), []
            if scorer.can_score(metric) and scorer.comparison.has_views:
                sheet = self.sheet = self._sheets.setdefault(metric, scorer.new_sheet([metric]))
                sheet.reopen_failed()
                others = [test for test in range(len(sheet.scored)) if test != first]
                for tests in [first], [test for test in others if not sheet.scored[test].all()]:
                    if todo := [view for view in views if not sheet.scored[tests, view].all()]:
                        rounds.append((todo, tests))
            if rounds and metric.slow:
                self.progressed.emit(f"Starting {metric.label}", 0, 1)
            self._worker.submit(lambda job: self._work(job, scorer, metric, rounds, views))
        self.scores_changed.emit()

    def stop(self) -> None:
        self._worker.drop()
        self.stopped = True
        self.scores_changed.emit()
        self.progressed.emit("", 0, 0)

    def close(self) -> None:
        self._refresh.stop()
        self._worker.close()

    def _work(
        self, job: Job, scorer: Scorer, metric: Metric, rounds: list[Round], views: list[int]
    ) -> None:
        def pause() -> None:
            while not self._idle.wait(0.05):
                job.check()
            job.check()

        def progress(stage: str, done: int, total: int) -> None:
            job.post(self.progressed.emit, stage, done, total)
            pause()

        pause()
        comparison = scorer.comparison
        fields = [e.scene for e in comparison.entries if isinstance(e.scene, LightField)]
        for field in fields if comparison.field is not None else ():
            with suppress(InputError):  # told when that view is scored, after the sound tests
                disparity_map(field, cell_at(field, field.offset(field.home)))
            pause()
        if rounds and not scorer.pixels.is_ready:
            scorer.fit_colours(progress)
            job.post(self.fitted.emit)
        for todo, tests in rounds:
            for scores in scorer.scores([metric], todo, tests, job.dropped.is_set, all_maps=True):
                job.post(self._record, scores)
                pause()
        for picture in (field.pictures[view] for view in views for field in fields):
            if CACHE.used > 0.75 * CACHE.budget:
                break
            picture.image()
            pause()

    def _record(self, scores: ViewScores) -> None:
        assert self.sheet
        self.sheet.record(scores)
        self.progressed.emit("Scoring", int(self.sheet.scored.sum()), self.sheet.scored.size)
        for cell in scores.cells.values():
            if cell.failed and scores.test not in self._complaints:
                self._complaints.add(scores.test)
                self._on_error(cell.note)
        if self.sheet.scored.all():
            self.finished.emit()
        if not self._refresh.isActive():
            self._refresh.start(_REFRESH_MS + len(self.sheet.black) // 2)  # each view is repainted

    def _fail(self, message: str) -> None:
        self.stop()
        self._on_error(message)


def _from_home_outwards(comparison: Comparison) -> list[int]:
    """On a grid, black corners come last, when there is a median view to judge them by."""
    views = list(range(len(comparison)))
    if (grid := comparison.grid) is not None:
        views.sort(key=lambda view: float(np.hypot(*grid.offset(view))))
    return views
