"""Which Gaussians of the current test are blamed, listed, selected or hidden."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from ...core.edits import Edits
from ...core.errors import InputError
from ...core.formats import ply
from ...core.metrics import Metric
from ...core.metrics.regions import Box
from ...core.splats import Splats
from ...render.blame import Blame, blame, picked
from ...render.marks import Marks
from ...render.scoring import Options
from .workers import Job, Worker
from .workspace import Workspace, window_scorer

_RANKED = 5000  # the most that are listed by blame alone


def _no_rows() -> np.ndarray:
    return np.empty(0, int)


@dataclass
class Case:
    """Of one test."""

    name: str
    edits: Edits
    before: tuple[tuple[Metric, Options], float] | None = None  # its mean score, unedited
    saved: tuple[np.ndarray, ...] = ()  # the steps of hiding that are in a file
    blame: Blame | None = None
    shares: np.ndarray | None = None  # (N,) of the error
    ranked: np.ndarray = field(default_factory=_no_rows)  # the rows with the most blame
    picked: np.ndarray | None = None  # rows, from the picture
    weights: np.ndarray = field(default_factory=_no_rows)  # of each of those in its box
    selected: np.ndarray = field(default_factory=_no_rows)  # rows

    @property
    def listed(self) -> np.ndarray:
        return self.ranked[~self.edits.hidden[self.ranked]] if self.picked is None else self.picked


class Inspector(QObject):
    listed = Signal()  # other Gaussians
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._cases: dict[int, Case] = {}
        self._test = -1
        self._blaming: object = None  # what the running job is for
        self._blamer = Worker("blame", self._fail)
        self._picker = Worker("pick", workspace.failed.emit)
        self._unedited = Worker("before", workspace.failed.emit)
        self.workers = self._blamer, self._picker, self._unedited
        workspace.reopened.connect(self._forget)
        workspace.changed.connect(self._follow_test)
        workspace.background.scores_changed.connect(self._score_unedited)
        workspace.halted.connect(self._halt)
        workspace.holds.append(self._is_in_use)

    @property
    def case(self) -> Case | None:
        """None unless the current test is splats."""
        comparison, test = self._workspace.comparison, self._workspace.settings.test
        entry = comparison.tests[test] if comparison else None
        if not (entry and isinstance(entry.scene, Splats)):
            return None
        if test not in self._cases:
            self._cases[test] = Case(entry.name, Edits(entry.scene))
        return self._cases[test]

    @property
    def has_unsaved(self) -> bool:
        return any(
            own.edits.steps and own.edits.steps is not own.saved for own in self._cases.values()
        )

    @property
    def can_blame(self) -> bool:
        comparison = self._workspace.comparison
        return bool(self.case and comparison and comparison.reference)

    def _share_blame(self) -> None:
        workspace, case = self._workspace, self.case
        if not (case and workspace.photographer):
            return
        scorer, test = workspace.photographer.scorer, workspace.settings.test

        def work(job: Job) -> None:
            found = blame(scorer, test, workspace.progress_of(job))
            job.post(self._blamed, case, found, found.shares, found.order[:_RANKED])

        self._blaming = workspace.photographer
        self._blamer.drop()
        self._blamer.submit(work)

    def pick(self, box: Box) -> None:
        shot, case, engine = self._workspace.shot, self.case, self._workspace.engine
        if case and shot and (camera := shot.request.camera):
            splats = case.edits.splats
            self._picker.submit(
                lambda job: job.post(self._picked, case, *picked(engine, splats, camera, box))
            )

    def select(self, rows: np.ndarray) -> None:
        if case := self.case:
            case.selected = rows
            self._mark()

    def clear(self) -> None:
        if case := self.case:
            case.picked, case.selected = None, _no_rows()
            self._relist()

    def hide(self) -> None:
        if (case := self.case) and len(case.selected):
            self._edit(case, case.edits.hiding(case.selected))

    def undo(self) -> None:
        if (case := self.case) and case.edits.steps:
            self._edit(case, case.edits.undone())

    def cap_degree(self, degree: int) -> None:
        if case := self.case:
            self._edit(case, replace(case.edits, degree=degree))

    def lower_degree(self) -> None:
        """From 0 it goes back to all."""
        if case := self.case:
            self.cap_degree((case.edits.splats.sh_degree - 1) % (case.edits.original.sh_degree + 1))

    def saver(self) -> Callable[[Path], None]:
        """Writes the splats as they are now, from any thread."""
        case = self.case
        assert case
        edits = case.edits

        def write(path: Path) -> None:
            if edits.hidden.all():
                raise InputError(path, "would hold no Gaussians. Undo some of the hiding.")
            ply.write(path, edits.cleaned())
            case.saved = edits.steps

        return write

    def _edit(self, case: Case, edits: Edits) -> None:
        workspace = self._workspace
        for worker in self.workers:
            worker.drop()
        case.edits, case.blame, case.picked, case.selected = edits, None, None, _no_rows()
        workspace.marks = self._marks()
        workspace.replace_test(f"{case.name} ({edits})" if edits else case.name, edits.splats)
        self._relist()

    def _score_unedited(self) -> None:
        workspace, case = self._workspace, self.case
        metric, test = workspace.settings.metric, workspace.settings.test
        if not (case and case.edits and workspace.comparison and workspace.is_ranked):
            return
        key = metric, workspace.options
        if self._unedited.is_busy or (case.before and case.before[0] == key):
            return
        comparison = workspace.comparison.with_test(test, case.name, case.edits.original)

        def work(job: Job) -> None:
            scorer = window_scorer(comparison, workspace.engine, key[1])
            sheet = scorer.new_sheet([metric])
            for scores in scorer.scores(
                [metric], range(len(comparison)), [test], job.dropped.is_set
            ):
                sheet.record(scores)
                job.check()
            job.post(setattr, case, "before", (key, sheet.pooled(test, metric)[0]))
            job.post(self.changed.emit)

        self._unedited.submit(work)

    def _blamed(self, case: Case, found: Blame, shares: np.ndarray, ranked: np.ndarray) -> None:
        case.blame, case.shares, case.ranked = found, shares, ranked
        self._mark() if len(case.selected) else self._relist()  # a selection stays as it is

    def _picked(self, case: Case, rows: np.ndarray, weights: np.ndarray) -> None:
        order = np.argsort(-(weights if case.shares is None else case.shares[rows]), kind="stable")
        case.picked, case.weights, case.selected = rows[order], weights[order], rows[order]
        if not len(rows):
            case.picked = None
        self._relist()

    def _relist(self) -> None:
        self.listed.emit()
        self._mark()

    def _marks(self) -> Marks | None:
        case = self.case
        return case and Marks(
            case.edits.splats, case.shares, case.selected if len(case.selected) else None
        )

    def _mark(self) -> None:
        self._workspace.marks = self._marks()
        self._workspace.redraw()
        self.changed.emit()

    def _follow_test(self) -> None:
        """Once blame has been asked for, it is shared out anew after each change."""
        workspace = self._workspace
        if self._test != workspace.settings.test:
            self._test = workspace.settings.test
            self._blamer.drop()
            self._relist()
        case = self.case
        if case and case.blame and case.blame.options != workspace.options:
            case.blame = None
        if workspace.settings.selecting and not case:
            workspace.change(selecting=False)
        if not self.can_blame:
            if workspace.settings.layer == "blame":
                workspace.change(layer="picture")
        elif case and not case.blame:
            wanted = workspace.settings.layer == "blame" or case.shares is not None
            if wanted and not (self._blamer.is_busy and self._blaming is workspace.photographer):
                self._share_blame()

    def _forget(self) -> None:
        for worker in self.workers:
            worker.drop()
        self._cases, self._test, self._blaming = {}, -1, None

    def _halt(self) -> None:
        if self._blamer.is_busy:
            self._give_up()
        self.clear()

    def _give_up(self) -> None:
        self._blamer.drop()
        if case := self.case:
            case.shares, case.ranked = None, _no_rows()
            self.clear()
        if self._workspace.settings.layer == "blame":
            self._workspace.change(layer="picture")

    def _fail(self, message: str) -> None:
        self._give_up()
        self._workspace.background.progressed.emit("", 0, 0)
        self._workspace.failed.emit(message)

    def _is_in_use(self) -> bool:
        """Rows mean nothing in another checkpoint."""
        cases = self._cases.values()
        return self._blamer.is_busy or any(c.edits or len(c.selected) for c in cases)
