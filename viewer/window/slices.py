"""Fetches the epipolar slices through the pixel under the pointer."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from ...core.comparison import Entry
from ...core.epipolar import epipolar_slices
from ...core.light_field import LightField
from ...render.overlay import for_display
from .workers import Job, Worker
from .workspace import Workspace

Pair = tuple[np.ndarray, np.ndarray]  # (cols, W, 3) and (H, rows, 3) uint8


class Slices(QObject):
    arrived = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.found: dict[Entry, Pair] = {}
        self.pixel = (0, 0)  # the one that `found` runs through
        self.worker = Worker("slices", workspace.failed.emit)
        self._workspace = workspace
        self._point = (0.5, 0.5)  # as shares of the picture
        workspace.changed.connect(self._fetch)
        workspace.moved.connect(self._fetch)

    def aim(self, x: float, y: float) -> None:
        self._point = x, y
        self._fetch()

    def _fetch(self) -> None:
        workspace = self._workspace
        navigator, field = workspace.navigator, workspace.field
        if not (workspace.settings.slices and navigator and field is not None):
            self.worker.drop()
            self.found = {}
            return
        comparison, view = navigator.comparison, navigator.last_view
        x, y = (
            min(int(share * side), side - 1)
            for share, side in zip(self._point, field.size, strict=True)
        )
        entries = comparison.reference, comparison.tests[workspace.settings.test]

        def work(job: Job) -> None:
            found = {
                entry: tuple(map(for_display, epipolar_slices(entry.scene, view, x, y)))
                for entry in entries
                if entry and isinstance(entry.scene, LightField)
            }
            job.post(self._show, found, (x, y))

        self.worker.submit(work)

    def _show(self, found: dict[Entry, Pair], pixel: tuple[int, int]) -> None:
        self.found, self.pixel = found, pixel
        self.arrived.emit()
