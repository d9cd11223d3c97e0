"""The operator's window: take an observer in, start or resume their session, and watch over it."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import (
    QGridLayout,
    QHBoxLayout,
    QMessageBox,
    QVBoxLayout,
    QWidget,
)

from ...core.errors import InputError, PlenoscopeError
from ...core.study.folder import SessionFolder, hashes_in
from ...core.study.records import Catalogue, Setup
from ...core.study.session import Session
from ...core.study.store import SessionFile
from ...core.study.study_file import StudyFile
from ...render.engine import Engine
from ..window import theme
from . import forms
from .check_panel import CheckPanel
from .intake_form import IntakeForm
from .meter import Meter
from .runner import Runner
from .screen import Screen
from .session_list import SessionList, progress_of

_LASTING = {"screen", "width", "height", "scale_factor", "bits_granted", "vsync"}
_FRAME = QSize(20, 60)  # room for the title bar


class OperatorWindow(QWidget):
    def __init__(
        self,
        file: StudyFile,
        engine: Engine,
        monitor: int | None = None,
        profile: Path | None = None,
    ) -> None:
        super().__init__()
        self.file, self.folder = file, SessionFolder(file)
        self.runner: Runner | None = None
        self.start_when_ready = False
        self._screen: Screen | None = None
        self._trouble = ""
        self.form, self.panel = IntakeForm(file.study), CheckPanel(file, engine, monitor, profile)
        self.sessions, self.status = SessionList(), forms.message_label()
        self.remove = forms.button("Remove observer…", self._remove)
        self.pause = forms.button("Pause", lambda: self.runner and self.runner.pause())
        self.stop = forms.button("Close the screen", lambda: self._screen and self._screen.close())
        self.start = forms.button("Start", self._start, "primary")
        self._lay_out()
        labs = {session.header.intake.lab for session in self.folder.sessions}
        self.form.lab.setText(labs.pop() if len(labs) == 1 else "")
        self.form.edited.connect(self._refresh)
        self.panel.changed.connect(self._checked)
        self.sessions.picked.connect(self._pick)
        self.panel.check()

    def _lay_out(self) -> None:
        study = self.file.study
        self.setWindowTitle(f"{study.title} – Plenoscope")
        left, bottom = QVBoxLayout(), QHBoxLayout()
        left.setContentsMargins(0, 0, 0, 0)
        left.addWidget(self.form)
        left.addStretch()
        bottom.addWidget(self.status, 1)
        for button in (self.remove, self.pause, self.stop, self.start):
            bottom.addWidget(button)
        grid = QGridLayout(self)
        grid.setContentsMargins(18, 14, 18, 14)
        grid.setHorizontalSpacing(26)
        grid.setVerticalSpacing(10)
        title = f"{study.title}  ·  {study.method}, {' and '.join(study.modes)}"
        grid.addWidget(theme.label(title, "title", wrap=True), 0, 0, 1, 2)
        grid.addWidget(forms.scrolling(left), 1, 0, 2, 1)
        grid.addWidget(self.panel, 1, 1)
        grid.addWidget(self.sessions, 2, 1)
        grid.addLayout(bottom, 3, 0, 1, 2)
        grid.setColumnMinimumWidth(0, 290)
        grid.setColumnStretch(1, 1)
        grid.setRowStretch(1, 5)
        grid.setRowStretch(2, 2)
        self.resize((self.screen().availableSize() - _FRAME).boundedTo(QSize(1020, 680)))

    def _known(self) -> SessionFile | None:
        intake = self.form.intake
        return next(iter(self.folder.find(intake.observer, intake.lab)), None)

    def _objection(self, session: SessionFile) -> str | None:
        survey = self.panel.survey
        return self.folder.objection(session, hashes_in(survey.catalogue) if survey else {})

    def _checked(self) -> None:
        self._list()
        if self.start_when_ready and not self.panel.is_busy:
            self.start_when_ready = False
            self.start.click()

    def _list(self) -> None:
        judged = [(session, self._objection(session)) for session in self.folder.sessions]
        self.sessions.show_all(judged, self.folder.unreadable)
        self._refresh()

    def _pick(self, session: SessionFile) -> None:
        self.form.code.setText(session.header.intake.observer)
        self.form.lab.setText(session.header.intake.lab)

    def _refresh(self) -> None:
        running = self._screen is not None
        known = None if self.runner else self._known()
        self.form.show_known(f"This code has a session: {progress_of(known)}." if known else "")
        obstacle = "" if running else self._obstacle(known)
        for widget in (self.form, self.panel, self.sessions):
            widget.setEnabled(not running)
        for button, shown in (
            (self.pause, running),
            (self.stop, running),
            (self.remove, not running),
        ):
            button.setVisible(shown)
        self.remove.setEnabled(known is not None)
        self.start.setVisible(not running)
        self.start.setText("Resume" if known else "Start")
        self.start.setEnabled(not (running or obstacle))
        state = obstacle or "Ready. On the observer's screen, Esc pauses and Ctrl+Q closes it."
        if self.runner:
            session = self.runner.session
            now = (session.notice or "in a trial").replace("_", " ")
            state = f"{progress_of(session.file)}; {now}."
        forms.say(self.status, self._trouble or state[0].upper() + state[1:], bool(self._trouble))

    def _obstacle(self, known: SessionFile | None) -> str:
        if self.panel.is_busy:
            return "The pre-flight check is running."
        if not self.panel.setup:
            return "The pre-flight check has stopped the study."
        if known and known.is_finished:
            return "This observer has finished. Give the next one a new code."
        if known and (cause := self._objection(known)):
            return f"This session cannot go on: {cause}."
        return self.form.lack

    def _start(self) -> None:
        self._trouble = ""
        try:
            screen = self._screen = self.panel.new_screen()
        except PlenoscopeError as error:
            self._fail(str(error))
            return
        screen.closed.connect(self._ended)
        screen.play(Meter(screen, self._run))  # again, since the display may have changed
        self._refresh()

    def _run(self, measured: Setup, exact: bool) -> None:
        screen, survey, checked = self._screen, self.panel.survey, self.panel.setup
        assert screen and survey and checked
        try:
            before, now = (setup.model_dump(include=_LASTING) for setup in (checked, measured))
            if not exact or now != before or abs(measured.refresh_hz - checked.refresh_hz) > 2:
                raise PlenoscopeError("The display has changed since the check. Check again.")
            survey.confirm()
            setup = checked.model_copy(update={"refresh_hz": measured.refresh_hz})
            session = Session(self._session_file(survey.catalogue), setup)
        except PlenoscopeError as error:
            self._fail(str(error))
            screen.close_soon()
            return
        self.runner = Runner(screen, survey, session)
        self.runner.failed.connect(self._fail)
        self.runner.progressed.connect(self._progressed)
        screen.play(self.runner)
        self._list()

    def _session_file(self, catalogue: Catalogue) -> SessionFile:
        """The observer's, as it is on the disk now: another station may share the folder."""
        listed = self._known()
        self.folder = SessionFolder(self.file)
        if not listed:
            return self.folder.begin(self.form.intake, catalogue)
        if not (file := self._known()):  # and a new one would have no consent, and split the votes
            raise InputError(listed.path, "no longer opens. Restore it, and try again.")
        return file

    def _progressed(self) -> None:
        if self.runner:
            self.sessions.show_progress(self.runner.session.file)
            self._trouble = "" if self.runner.session.watching else self._trouble
        self._refresh()

    def _fail(self, message: str) -> None:
        self._trouble = message
        self._refresh()

    def _ended(self) -> None:
        if self.runner:
            self.runner.close()
            self.form.clear()
        self._closed, self._screen, self.runner = self._screen, None, None  # freed after its event
        self._list()
        self.form.code.setFocus()

    def _remove(self) -> None:
        intake = self.form.intake
        sessions = self.folder.find(intake.observer, intake.lab)
        files = "".join(f"\n{s.path.name}: {progress_of(s)}" for s in sessions)
        box = QMessageBox(QMessageBox.Icon.Warning, "Remove observer", "", parent=self)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(f"Delete these for good?\n{files}")
        delete = box.addButton("Delete", QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
        box.exec()
        try:
            if box.clickedButton() is delete:
                for session in sessions:
                    self.folder.remove(session)
                self.form.clear()
        except PlenoscopeError as error:
            self._trouble = str(error)
        self._list()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._screen:
            self._screen.close()
        self.panel.stop()
