"""The status bar, and the banner that shows errors without blocking the window."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QStatusBar,
    QToolButton,
)

from ...core.progress import Pace
from ...render import context
from . import theme
from .workers import Worker
from .workspace import Workspace


class StatusBar(QStatusBar):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(sizeGripEnabled=False)
        self._workspace = workspace
        self.worker = Worker("renderer", workspace.failed.emit)
        self.probe, self.machine, self.timing = theme.label(), theme.label(), theme.label()
        self.probe.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.timing.setAlignment(theme.RIGHT)
        self.timing.setFixedWidth(self.fontMetrics().horizontalAdvance("0000 ms at 100%") + 16)
        self.progress = QProgressBar()
        self.progress.setFixedSize(250, self.fontMetrics().height() + 2)
        self.switch = QToolButton(autoRaise=True)
        self.switch.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.switch.setFixedHeight(self.fontMetrics().height() + 6)
        self.switch.clicked.connect(self._stop_or_resume)
        self._pace = Pace()
        self.addWidget(self.probe, 1)
        for widget in (self.progress, self.switch, self.machine, self.timing):
            self.addPermanentWidget(widget)
        self.progress.hide()
        self.switch.hide()
        workspace.told.connect(self._tell)
        workspace.failed.connect(self.clearMessage)
        workspace.frames.arrived.connect(self._show_timing)
        # A progress bar paints at once, so news that comes thick and fast is thinned out.
        self._news: tuple[str, int, int] | None = None
        self._pause = QTimer(self, singleShot=True, interval=100)
        self._pause.timeout.connect(self._show_progress)
        workspace.background.progressed.connect(self._note_progress)

    def _tell(self, text: str) -> None:
        self.showMessage(text, 0 if text.endswith("…") else 5000)  # work under way stays named

    def _show_timing(self) -> None:
        shot, engine = self._workspace.shot, self._workspace.engine
        share = f" at {shot.request.draft:.0%}" if shot and shot.request.draft else ""
        self.timing.setText(f"{1000 * shot.seconds:.0f} ms{share}" if shot else "")
        if shot and not self.machine.text():  # only now, since starting OpenGL takes a while
            self.machine.setText(" ")
            self.worker.submit(
                lambda job: job.post(
                    self.machine.setText,
                    f"splats: {engine.backend}  ·  {context.renderer() or 'no OpenGL'}",
                )
            )

    def _note_progress(self, stage: str, done: int, total: int) -> None:
        self._news = stage, done, total
        if done >= total or not done or not self._pause.isActive():
            self._show_progress()

    def _show_progress(self) -> None:
        if not self._news:
            return
        (stage, done, total), self._news = self._news, None
        self._pause.start()
        self.progress.setVisible(done < total)
        left = self._pace.remaining(stage, done, total)
        self.progress.setFormat(
            f"{stage} %v of %m{left and ', '}{left}" if total > 1 else f"{stage}…"
        )
        self.progress.setMaximum(max(1, total))
        self.progress.setValue(done)
        stopped = self._workspace.background.can_resume and self._workspace.can_score
        self.switch.setVisible(stopped or done < total)
        self.switch.setText("Resume scoring" if stopped else "Stop")

    def _stop_or_resume(self) -> None:
        workspace = self._workspace
        workspace.resume_scoring() if workspace.background.can_resume else workspace.stop_scoring()


class Banner(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message = theme.label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.message.setWordWrap(True)
        dismiss = QPushButton("Dismiss")
        dismiss.clicked.connect(self.hide)
        layout = QHBoxLayout(self)
        layout.addWidget(self.message, 1)
        layout.addWidget(dismiss)
        for widget in (self.message, dismiss):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.hide()
        workspace.failed.connect(self._show)
        workspace.opened.connect(self.hide)

    def _show(self, text: str) -> None:
        self.message.setText(text)
        self.show()
