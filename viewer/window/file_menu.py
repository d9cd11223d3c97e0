"""Opening and saving through dialogs."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from ...core.errors import PlenoscopeError
from ...core.formats import FIELD_SUFFIXES, splats
from ...core.formats.settings import UnknownError
from ...core.image import SUFFIXES, Image, write_image
from ...core.scene import Scene
from ...render.export import protect_inputs, write_picture
from .scene_form import SceneForm, asking, editing
from .sources import Sources
from .workers import Worker
from .workspace import Workspace

_ENDINGS = sorted({*splats.SUFFIXES, *FIELD_SUFFIXES, *SUFFIXES, ".json"})
_SCENES = f"Scenes ({' '.join('*' + ending for ending in _ENDINGS)});;All files (*)"


class FileMenu:
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        self.worker = Worker("save", workspace.failed.emit)
        self._parent, self._workspace = parent, workspace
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
        start = str(sources.paths[-1].parent) if sources.paths else ""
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

    def save_picture(self) -> None:
        """The test as it is scored, or the layer that is shown over it, at full resolution."""
        shot, comparison = self._workspace.shot, self._workspace.comparison
        photographer = self._workspace.photographer
        if not (shot and comparison and photographer):
            return

        def write(path: Path) -> None:
            protect_inputs(path, [entry.scene for entry in comparison.entries])
            exact = photographer.shoot(shot.request.exact())
            if exact.layer != "picture" and exact.shown is not None:
                write_image(path, Image(exact.shown, 255))
            elif image := exact.test or exact.reference:
                write_picture(path, image)

        self._save("Save picture", "picture.png", write)

    def save_camera(self) -> None:
        if (shot := self._workspace.shot) and (camera := shot.request.camera):
            self._save("Save camera", "camera.json", camera.save)

    def save_splats(self, write: Callable[[Path], None]) -> None:
        self._save("Save the splats as they are shown", "cleaned.ply", write)

    def _save(self, title: str, name: str, write: Callable[[Path], None]) -> None:
        suffix = Path(name).suffix
        chosen = QFileDialog.getSaveFileName(self._parent, title, name, f"*{suffix}")[0]
        if chosen:
            path = Path(chosen if chosen.lower().endswith(suffix) else chosen + suffix)
            if path != Path(chosen) and path.exists():  # so the dialog did not ask
                self._workspace.failed.emit(f"{path} exists. Type its whole name to replace it.")
                return
            self.worker.submit(
                lambda job: job.post(self._workspace.told.emit, write(path) or f"Saved {path}")
            )
