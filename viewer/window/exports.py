"""Saves what the window shows: a picture, a camera, splats, a figure or a video."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QWidget

from ...core.image import Image, write_image
from ...core.metrics.apart import Terms
from ...render.export import write_picture
from . import figure
from .figure_form import FigureForm
from .film import film, script
from .workers import Job, Worker
from .workspace import Workspace


class Exports(QObject):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        self._parent, self._workspace = parent, workspace
        # A video takes long, and must not hold up a picture.
        self._saver, self._filmer = Worker("save", self._fail), Worker("film", self._fail)
        self.workers = self._saver, self._filmer
        self.form: FigureForm | None = None
        self._folder = Path()  # of the last file
        workspace.halted.connect(self._filmer.drop)
        workspace.holds.append(self._is_filming)

    def ask_picture(self) -> None:
        """The test as it is scored, or the layer that is shown over it, at full resolution."""
        request, photographer = self._workspace.request, self._workspace.photographer
        if not (request and photographer):
            return

        def write(path: Path) -> None:
            exact = photographer.shoot(request)
            if exact.layer != "picture" and exact.shown is not None:
                write_image(path, Image(exact.shown, 255))
            elif image := exact.test or exact.reference:
                write_picture(path, image)

        self._ask("Save picture", "picture.png", write)

    def ask_camera(self) -> None:
        if (request := self._workspace.request) and (camera := request.camera):
            self._ask("Save camera", "camera.json", camera.save)

    def ask_splats(self, write: Callable[[Path], None]) -> None:
        self._ask("Save the splats as they are shown", "cleaned.ply", write)

    def ask_figure(self) -> None:
        def save(write: Callable[[Path], None]) -> bool:
            return self._ask("Save the figure", "figure.pdf", write, ".png")

        if (request := self._workspace.request) and (photographer := self._workspace.photographer):
            self.form = FigureForm(self._parent, photographer, request, save)
            self.form.finished.connect(self.form.deleteLater)
            self.form.open()

    def ask_video(self, orbit: bool) -> None:
        if self._is_filming():
            self._workspace.told.emit("A video is being made. Wait for it, or stop it with Esc.")
        elif path := self._choose("Save the video", "orbit.mp4" if orbit else "views.mp4"):
            self.save_video(path, orbit)

    def save_figure(self, path: Path) -> None:
        """Of every test, with the inset on the worst region."""
        request, photographer = self._workspace.request, self._workspace.photographer
        if request and photographer:
            tests = range(len(photographer.scorer.comparison.tests))
            self._submit(
                self._saver,
                path,
                lambda job: figure.Sheet(
                    figure.compose(photographer, request, tests, _terms(job))
                ).save(path),
            )

    def save_video(self, path: Path, orbit: bool) -> None:
        workspace = self._workspace
        request, photographer, navigator = (
            workspace.request,
            workspace.photographer,
            workspace.navigator,
        )
        if request and photographer and navigator:
            takes = script(navigator, request, orbit, workspace.settings.layout != "single")
            self._submit(
                self._filmer,
                path,
                lambda job: film(
                    photographer, takes, path, workspace.progress_of(job), _terms(job)
                ),
            )

    def _is_filming(self) -> bool:
        return self._filmer.is_busy

    def _ask(self, title: str, name: str, write: Callable[[Path], None], *others: str) -> bool:
        if path := self._choose(title, name, *others):
            self._submit(self._saver, path, lambda job: write(path))
        return path is not None

    def _choose(self, title: str, name: str, *others: str) -> Path | None:
        """A file with the name's ending, or one of the others."""
        suffixes = Path(name).suffix, *others
        kinds, start = ";;".join(f"*{suffix}" for suffix in suffixes), str(self._folder / name)
        chosen, kind = QFileDialog.getSaveFileName(self._parent, title, start, kinds)
        if not chosen:
            return None
        ending = "" if chosen.lower().endswith(suffixes) else kind[1:] or suffixes[0]
        path = Path(chosen + ending)
        if ending and path.exists():  # so the dialog did not ask
            self._workspace.failed.emit(f"{path} exists. Type its whole name to replace it.")
            return None
        self._folder = path.parent
        return path

    def _submit(self, worker: Worker, path: Path, write: Callable[[Job], None]) -> None:
        photographer = self._workspace.photographer

        def work(job: Job) -> None:
            if photographer:
                photographer.scorer.pixels.protect(path)
            write(job)
            job.post(self._workspace.told.emit, f"Saved {path}")

        self._workspace.told.emit(f"Saving {path.name}…" * (worker is self._saver))
        worker.submit(work)

    def _fail(self, message: str) -> None:
        self._workspace.background.progressed.emit("", 0, 0)
        self._workspace.failed.emit(message)


def _terms(job: Job) -> Terms:
    return Terms(dropped=job.dropped.is_set)
