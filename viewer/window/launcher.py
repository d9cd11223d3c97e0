"""Starts a study or a calibration from the window, in a process that the window cannot slow."""

import sys
import time
from pathlib import Path

from PySide6.QtCore import QProcess
from PySide6.QtWidgets import QFileDialog, QWidget

from ...core.errors import PlenoscopeError
from .workspace import Workspace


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
        # -P keeps the working folder's own Python files out of the imports.
        QProcess.startDetached(sys.executable, ["-P", "-m", "plenoscope.viewer.cli", *arguments])
        self._workspace.told.emit("Opening in a new window…")
