"""Plays the stored views in order, or an orbit."""

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from ...core.camera import Camera
from ...core.paths import VIEWS_PER_SECOND
from .workspace import Workspace


class Player(QObject):
    toggled = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.playing: str | None = None  # "views" or "orbit"
        self._workspace = workspace
        self._cameras: list[Camera] = []
        self._advancing = False
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)
        workspace.began.connect(self.stop)
        workspace.failed.connect(self.stop)
        workspace.moved.connect(self._yield_to_user)

    def toggle(self, path: str) -> None:
        was, navigator = self.playing, self._workspace.navigator
        self.stop()
        if not navigator or was == path or (was and path == "views"):
            return
        track = (
            navigator.orbit_path()
            if path == "orbit" or not navigator.comparison.has_views
            else None
        )
        self._cameras = list(track.cameras.values()) if track else []
        self.playing = path
        self._timer.start(1000 // (track.rate if track else VIEWS_PER_SECOND))
        self.toggled.emit()

    def stop(self) -> None:
        self._timer.stop()
        self.playing = None
        self.toggled.emit()

    def _yield_to_user(self) -> None:
        if self.playing and not self._advancing:
            self.stop()

    def _advance(self) -> None:
        workspace, navigator = self._workspace, self._workspace.navigator
        # On a slow machine stored views play late, but none is skipped.
        if not navigator or (not self._cameras and workspace.frames.is_drawing):
            return
        self._advancing = True
        if self._cameras:
            self._cameras.append(self._cameras.pop(0))
            navigator.follow(self._cameras[0])
            workspace.navigated()
        else:
            order = navigator.comparison.order
            workspace.go_to(order[(order.index(navigator.last_view) + 1) % len(order)])
        self._advancing = False
