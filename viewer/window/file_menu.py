"""Opens scenes: through dialogs, from the recent ones, or the demo."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from ...core.errors import PlenoscopeError
from ...core.formats import FIELD_SUFFIXES, splats
from ...core.formats.settings import UnknownError
from ...core.image import SUFFIXES
from ...core.scene import Scene
from ...render.stimuli.demo import build_demo
from . import theme
from .memory import Memory
from .scene_form import SceneForm, asking, editing
from .sources import Sources, demo_folder
from .workers import Job, Worker
from .workspace import Workspace

_ENDINGS = sorted({*splats.SUFFIXES, *FIELD_SUFFIXES, *SUFFIXES, ".json"})
_SCENES = f"Scenes ({' '.join('*' + ending for ending in _ENDINGS)});;All files (*)"


class FileMenu:
    def __init__(self, parent: QWidget, workspace: Workspace, memory: Memory) -> None:
        self.worker = Worker("demo", workspace.failed.emit)
        self._parent, self._workspace, self._memory = parent, workspace, memory
        self._remembered = Sources()
        workspace.reopened.connect(self._remember)
        workspace.halted.connect(self.worker.drop)
        self.form: SceneForm | None = None
        workspace.asked.connect(self._ask)

    def _ask(self, question: UnknownError, sources: Sources) -> None:
        self._show(asking(self._parent, question), sources)

    def edit_test(self) -> None:
        if comparison := self._workspace.comparison:
            self.edit(comparison.tests[self._workspace.settings.test].scene)

    def edit(self, scene: Scene) -> None:
        try:
            self._show(editing(self._parent, scene), self._workspace.sources)
        except PlenoscopeError as error:
            self._workspace.failed.emit(str(error))

    def _show(self, form: SceneForm, sources: Sources) -> None:
        self.form = form
        form.accepted.connect(lambda: self._workspace.open(sources))
        form.finished.connect(form.deleteLater)
        form.open()

    def open(self, role: str, folder: bool) -> None:
        """`role` is scene (in place of all that is open), test, reference or cameras."""
        sources, title = self._workspace.sources, f"Open {role}"
        known = [
            *sources.paths[::-1],
            *(p for old in self._memory.read().recent for p in old.paths),
        ]
        start = str(known[0].parent) if known else ""
        if folder:
            chosen = QFileDialog.getExistingDirectory(self._parent, title, start)
        else:
            chosen = QFileDialog.getOpenFileName(self._parent, title, start, _SCENES)[0]
        if chosen:
            path = Path(chosen)
            changes = {
                "scene": Sources((path,)),
                "test": sources.adding([path]),
                "reference": sources.against(path),
                "cameras": replace(sources, cameras=path),
            }
            self._workspace.open(changes[role])

    def open_demo(self) -> None:
        workspace = self._workspace

        def work(job: Job) -> None:
            made = build_demo(demo_folder(), workspace.engine, workspace.progress_of(job))
            job.post(workspace.open, Sources(made.tests[::-1], made.reference))

        if not self.worker.is_busy:
            self.worker.submit(work)

    def recent(self) -> list[tuple[str, str, Callable[[], None]]]:
        """For each, a button's text, its tooltip, and what opens it."""
        return [
            (
                str(sources).replace("&", "&&"),
                theme.tooltip("\n".join(map(str, sources.paths))),
                partial(self._workspace.open, sources),
            )
            for sources in self._memory.read().recent
        ]

    def _remember(self) -> None:
        if self._remembered != (sources := self._workspace.sources):  # not for each checkpoint
            self._remembered = sources
            self._memory.add(sources)
