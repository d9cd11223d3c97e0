"""The operator's choice of display, and the pre-flight check that follows from it."""

import html
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QProgressBar, QPushButton, QTextEdit, QWidget

from ...core.display import DisplayProfile, saved_profiles
from ...core.errors import PlenoscopeError
from ...core.study.records import Setup
from ...core.study.study_file import StudyFile
from ...render.engine import Engine
from ...render.study.reels import Correction
from ...render.study.survey import Survey
from ..window import theme
from ..window.workers import Job, Worker
from .correction import read_correction
from .forms import Form, MonitorBox
from .meter import Meter
from .preflight import Finding, preflight
from .screen import Screen, monitor_name

_MARKS = {
    "fine": ("OK", "#7fc98f"),
    "warning": ("Warning", "#e6b450"),
    "stop": ("Stop", theme.BAD.name()),
}


class CheckPanel(QWidget):
    changed = Signal()

    def __init__(
        self, file: StudyFile, engine: Engine, monitor: int | None, profile: Path | None
    ) -> None:
        super().__init__()
        self.survey: Survey | None = None
        self.setup: Setup | None = None  # once the check has passed
        self.findings: list[Finding] = []
        self.is_busy = False
        self._file, self._engine = file, engine
        self._screen: Screen | None = None
        self._profile: DisplayProfile | None = None
        self._correct: Correction | None = None
        self._worker = Worker("survey", self._fail)
        self.monitors, self.profiles = MonitorBox(monitor), QComboBox()
        self._list_profiles(profile, suggest=True)
        self.report, self.progress = QTextEdit(), QProgressBar()
        self.report.setReadOnly(True)
        self.again = QPushButton("Check again")
        below = QHBoxLayout()
        below.addWidget(self.progress, 1)
        below.addStretch()
        below.addWidget(self.again)
        form = Form()
        self.setLayout(form)
        form.section("Display")
        form.row("Monitor", self.monitors)
        form.row("Profile", self.profiles)
        form.section("Pre-flight check")
        form.addRow(self.report)
        form.addRow(below)
        for signal in (self.again.clicked, self.monitors.activated, self.profiles.activated):
            signal.connect(lambda: self.check())

    def _list_profiles(self, chosen: Path | None, suggest: bool = False) -> None:
        """`suggest` picks the newest that was made on the chosen monitor."""
        self.profiles.clear()
        self.profiles.addItem("None: uncalibrated", None)
        others = [path for path in saved_profiles() if path != chosen]
        for path in [chosen, *others] if chosen else others:
            try:
                profile = DisplayProfile.load(path)
            except PlenoscopeError:
                if path == chosen:
                    raise
                continue
            self.profiles.addItem(f"{profile.name}, {profile.date}", str(path))
            ours = suggest and profile.screen == monitor_name(self.monitors.monitor)
            if (ours or path == chosen) and not self.profiles.currentIndex():
                self.profiles.setCurrentIndex(self.profiles.count() - 1)

    def new_screen(self) -> Screen:
        """With the colour path that was checked, which is the one that sessions record."""
        return Screen(self.monitors.monitor, self._correct, self._file.study.screen.surround)

    def check(self) -> None:
        """Opens the stimuli, then measures the screen, then draws what is to be drawn ahead."""

        def work(job: Job) -> None:
            self._file.confirm()
            survey = Survey(self._file, self._engine, lambda *done: job.post(self._advance, *done))
            job.post(self._measure, survey)

        self._show([], busy=True)
        self._advance("Opening the stimuli", 0, 1)
        self._worker.submit(work)

    def _read_profile(self) -> None:
        path = Path(chosen) if (chosen := self.profiles.currentData()) else None
        self._profile = DisplayProfile.load(path) if path else None
        file = self._profile.correction_beside(path) if self._profile and path else None
        self._correct = read_correction(file) if file else None
        self._list_profiles(path)  # with any that were saved since

    def _advance(self, stage: str, done: int, total: int) -> None:
        self.progress.setFormat(f"{stage}: %v of %m")
        self.progress.setMaximum(total)
        self.progress.setValue(done)

    def _measure(self, survey: Survey) -> None:
        self.survey = survey
        try:
            self._read_profile()
            screen = self._screen = self.new_screen()
        except PlenoscopeError as error:
            self._fail(str(error))
            return
        screen.closed.connect(self._interrupted)
        screen.play(Meter(screen, lambda *found: QTimer.singleShot(0, lambda: self._judge(*found))))

    def _interrupted(self) -> None:
        self._fail("The screen was closed while it was being measured.")

    def _judge(self, setup: Setup, exact: bool) -> None:
        if not (self._screen and (survey := self.survey)):
            return
        self._close_screen()
        setup.profile, setup.engine = self._profile, self._engine.backend
        findings = preflight(survey, setup, exact)
        setup.warnings = [finding.text for finding in findings if finding.level == "warning"]
        if findings[0].level == "stop":
            self._show(findings)
            return

        def work(job: Job) -> None:
            survey.prepare(lambda *done: job.post(self._advance, *done))
            job.post(self._show, findings, False, setup)

        self._show(findings, busy=True)
        self._worker.submit(work)

    def _fail(self, message: str) -> None:
        self._show([Finding("stop", line) for line in message.splitlines()])

    def _show(
        self, findings: list[Finding], busy: bool = False, setup: Setup | None = None
    ) -> None:
        self.findings, self.is_busy, self.setup = findings, busy, setup
        rows = "".join(
            "<tr><td style='padding: 3px 10px 3px 4px; white-space: nowrap; color: {1}'><b>{0}</b>"
            "</td><td style='padding: 3px 0'>{2}</td></tr>".format(
                *_MARKS[level], html.escape(text)
            )
            for level, text in findings
        )
        self.report.setHtml(f"<table>{rows}</table>")
        self.progress.setVisible(busy)
        for control in (self.again, self.monitors, self.profiles):
            control.setEnabled(not busy)
        self.changed.emit()

    def _close_screen(self) -> None:
        if self._screen:
            self._screen.closed.disconnect(self._interrupted)
            self._screen.close()
            self._screen = None

    def stop(self) -> None:
        self._close_screen()
        self._worker.close()
