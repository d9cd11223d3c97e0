"""Keys that act for as long as they are held: Shift for the reference, and flying."""

import time

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from .workspace import Workspace

_KEY = Qt.Key
_FLIGHT = {  # right, down, forward
    _KEY.Key_W: (0, 0, 1),
    _KEY.Key_S: (0, 0, -1),
    _KEY.Key_A: (-1, 0, 0),
    _KEY.Key_D: (1, 0, 0),
    _KEY.Key_Q: (0, 1, 0),
    _KEY.Key_E: (0, -1, 0),
}
_TAP_SECONDS = 0.05  # how far even the briefest press flies


class HeldKeys(QObject):
    def __init__(self, workspace: Workspace, *targets: QWidget) -> None:
        super().__init__(targets[0])
        self._workspace = workspace
        self._held: set[Qt.Key] = set()
        self._since = 0.0
        self._timer = QTimer(self, interval=16)
        self._timer.timeout.connect(self._tick)
        for target in targets:
            target.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.WindowDeactivate, QEvent.Type.FocusOut):
            for key in list(self._held):  # their release will go to another window
                self._set(key, False)
        elif isinstance(event, QKeyEvent) and event.type() != QEvent.Type.ShortcutOverride:
            down = event.type() == QEvent.Type.KeyPress
            chord = down and event.modifiers() & Qt.KeyboardModifier.ControlModifier
            if event.key() in (_KEY.Key_Shift, *_FLIGHT) and not (event.isAutoRepeat() or chord):
                self._set(_KEY(event.key()), down)
                return True
        return False

    def _set(self, key: Qt.Key, down: bool) -> None:
        self._held.add(key) if down else self._held.discard(key)
        comparison = self._workspace.comparison
        if key == _KEY.Key_Shift:
            self._workspace.change(reference=down and bool(comparison and comparison.reference))
        elif down:
            self._fly(_TAP_SECONDS)
            self._timer.start()
        elif not self._held & _FLIGHT.keys():
            self._timer.stop()

    def _tick(self) -> None:
        self._fly(min(time.perf_counter() - self._since, 0.1))

    def _fly(self, seconds: float) -> None:
        self._since, navigator = time.perf_counter(), self._workspace.navigator
        if navigator and navigator.is_free:
            direction = np.sum([_FLIGHT.get(key, (0, 0, 0)) for key in self._held], axis=0)
            navigator.fly(*(seconds * direction).tolist())
            self._workspace.navigated()
