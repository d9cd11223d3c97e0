"""Gives the memory of closed scenes back to the system, which a long sitting would pile up."""

import gc

from PySide6.QtCore import QObject, QTimer

from ...render import context
from ..process import trim_heap
from .workers import Job, Worker
from .workspace import Workspace

_DELAY_MS = 1500  # for dropped jobs to end, and for the new scene's first picture to come first


class Sweeper(QObject):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.worker = Worker("sweep", workspace.failed.emit)
        self.timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self.timer.timeout.connect(self._sweep)
        workspace.dropped.connect(self.timer.start)

    def _sweep(self) -> None:
        gc.collect()  # dropped jobs leave cycles; on this thread, since some hold Qt objects
        self.worker.submit(_release)


def _release(job: Job) -> None:
    context.release()
    trim_heap()
