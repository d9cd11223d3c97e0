"""Starts a study, its analysis or a calibration from the window, each in a process of its own."""

import sys
import time
from pathlib import Path

from PySide6.QtCore import QProcess, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

from ...core.errors import PlenoscopeError
from .workspace import Workspace

# -P keeps the working folder's own Python files out of the imports.
_PROGRAM = ("-P", "-m", "plenoscope.viewer.cli")


class Launcher:
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        self._parent, self._workspace = parent, workspace

    def choose_study(self) -> None:
        if chosen := QFileDialog.getOpenFileName(self._parent, "Run a study", "", "*.toml")[0]:
            self._run_study(Path(chosen))

    def try_study(self, path: Path) -> None:
        self._run_study(
            path, "--start", "--lab=demo", f"--observer=guest-{time.strftime('%j%H%M%S')}"
        )

    def choose_report(self) -> None:
        if chosen := QFileDialog.getOpenFileName(self._parent, "Analyse a study", "", "*.toml")[0]:
            self.report(Path(chosen).absolute())

    def report(self, study: Path) -> None:
        """Analyses its real sessions or, with none, its simulated ones, and opens the report."""
        out, metrics = study.with_suffix(".report"), study.with_suffix(".scores") / "pooled.csv"
        real, simulated = (any(study.with_suffix(k).glob("*")) for k in (".sessions", ".simulated"))
        options = ["--simulated"] * (simulated and not real)
        options += [f"--metrics={metrics}"] * metrics.exists()
        process = QProcess(self._parent)

        def finished(status: int) -> None:
            self._workspace.told.emit("")
            if status:
                said = bytes(process.readAllStandardError().data()).decode(errors="replace")
                self._workspace.failed.emit(said.rpartition("Error: ")[2].strip())
            else:
                QDesktopServices.openUrl(QUrl.fromLocalFile(out / "report.html"))
                self._workspace.told.emit(f"Wrote {out / 'report.html'}")

        process.finished.connect(finished)
        process.start(sys.executable, [*_PROGRAM, "analyse", str(study), f"--out={out}", *options])
        self._workspace.told.emit("Analysing…")

    def calibrate(self) -> None:
        self._start("calibrate")

    def _run_study(self, path: Path, *options: str) -> None:
        from ...core.study.study_file import StudyFile

        try:
            StudyFile(path)  # here, where its mistakes can be shown
        except PlenoscopeError as error:
            self._workspace.failed.emit(str(error))
        else:
            self._start("study", "run", *options, str(path.absolute()))

    def _start(self, *arguments: str) -> None:
        QProcess.startDetached(sys.executable, [*_PROGRAM, *arguments])
        self._workspace.told.emit("It opens in a window of its own")
