"""Which Gaussians of the current test are blamed, listed, selected or hidden."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from ...core.edits import Edits
from ...core.errors import InputError
from ...core.formats import ply
from ...core.metrics.regions import Box
from ...core.metrics.sheet import ScoreSheet
from ...core.splats import Splats
from ...render.blame import Blame, blame, picked
from ...render.export import protect_inputs
from ...render.marks import Marks
from .workers import Job, Worker
from .workspace import Workspace

_RANKED = 5000  # the most that are listed by blame alone


def _no_rows() -> np.ndarray:
    return np.empty(0, int)


@dataclass
class Case:
    """Of one test."""

    name: str
    edits: Edits
    before: dict[str, ScoreSheet] = field(default_factory=dict)  # unedited, by the scores' title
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
        self.workers = Worker("blame", self._fail), Worker("pick", workspace.failed.emit)
        workspace.reopened.connect(self._forget)
        workspace.changed.connect(self._follow_test)
        workspace.halted.connect(self._halt)
        workspace.holds.append(self._is_in_use)

    @property
    def case(self) -> Case | None:
        """None unless the current test is splats."""
        comparison, test = self._workspace.comparison, self._workspace.settings.test
        entry = comparison.tests[test] if comparison else None
        if not (entry and isinstance(entry.scene, Splats)):
            return None
        return self._cases.setdefault(test, Case(entry.name, Edits(entry.scene)))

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

        self.workers[0].drop()
        self.workers[0].submit(work)

    def pick(self, box: Box) -> None:
        shot, case, engine = self._workspace.shot, self.case, self._workspace.engine
        if case and shot and (camera := shot.request.camera):
            splats = case.edits.splats
            self.workers[1].submit(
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
        case, comparison = self.case, self._workspace.comparison
        assert case and comparison
        edits = case.edits

        def write(path: Path) -> None:
            protect_inputs(path, [entry.scene for entry in comparison.entries])
            if edits.hidden.all():
                raise InputError(path, "would hold no Gaussians. Undo some of the hiding.")
            ply.write(path, edits.cleaned())

        return write

    def _edit(self, case: Case, edits: Edits) -> None:
        workspace = self._workspace
        if not case.edits and workspace.sheet and workspace.is_ranked:
            case.before[workspace.score_title] = workspace.sheet
        for worker in self.workers:
            worker.drop()
        case.edits, case.blame, case.picked, case.selected = edits, None, None, _no_rows()
        workspace.marks = self._marks()
        workspace.replace_test(f"{case.name} ({edits})" if edits else case.name, edits.splats)
        self._relist()

    def _blamed(self, case: Case, found: Blame, shares: np.ndarray, ranked: np.ndarray) -> None:
        case.blame, case.shares, case.ranked = found, shares, ranked
        self._relist()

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
        """While blame is shown, it is shared out anew after each change."""
        workspace = self._workspace
        if self._test != workspace.settings.test:
            self._test = workspace.settings.test
            self.workers[0].drop()
            self._relist()
        case = self.case
        if case and case.blame and case.blame.options != workspace.options:
            case.blame = None
        if workspace.settings.layer == "blame" and not self.workers[0].is_busy:
            if not self.can_blame:
                workspace.change(layer="picture")
            elif case and not case.blame:
                self._share_blame()

    def _forget(self) -> None:
        for worker in self.workers:
            worker.drop()
        self._cases, self._test = {}, -1

    def _halt(self) -> None:
        if self.workers[0].is_busy:
            self.workers[0].drop()
            self._workspace.change(layer="picture")
        self.clear()

    def _fail(self, message: str) -> None:
        self._workspace.change(layer="picture")
        self._workspace.background.progressed.emit("", 0, 0)
        self._workspace.failed.emit(message)

    def _is_in_use(self) -> bool:
        """Rows mean nothing in another checkpoint."""
        cases = self._cases.values()
        return self.workers[0].is_busy or any(c.edits or len(c.selected) for c in cases)
