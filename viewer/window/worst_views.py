"""The worst views of the current test, as heatmap thumbnails."""

import cv2
import numpy as np
from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from ...core.metrics import Metric
from ...core.metrics.apart import Terms
from ...render.overlay import for_display
from ...render.scout import Place
from ...render.shots import Photographer, Request, Shot
from . import theme
from .workers import Job, Worker
from .workspace import Workspace

Key = tuple[int, Metric, int | Place]  # test, metric, view

_GAP = 8
_THUMBNAIL = 320  # pixels across
_MOST = 12


class WorstViews(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.worker = Worker("thumbnails", workspace.failed.emit)
        self.keys: list[Key] = []
        self._workspace = workspace
        self._thumbnails: dict[Key, QImage] = {}
        self._asked: set[Key] = set()
        self._patient = False  # whether the job that was asked waits for slow metrics
        self._plain: set[Key] = set()  # thumbnails whose heatmap is still to be measured
        self._shape = 2 / 3  # a thumbnail's height over its width
        self._later = QTimer(self, singleShot=True, interval=700)
        self._later.timeout.connect(self._fetch)
        self.setMinimumHeight(120)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        workspace.opened.connect(self._forget)
        workspace.changed.connect(self._rank)
        workspace.background.scores_changed.connect(self._rank)
        workspace.moved.connect(self._mark)
        self._marked: int | Place | None = None

    def tile(self, rank: int) -> QRectF:
        """Where a thumbnail goes; its caption follows below."""
        columns = max(2, self.width() // 170)
        width = (self.width() - _GAP * (columns + 1)) / columns
        row, column = divmod(rank, columns)
        pitch = width * self._shape + self.fontMetrics().height() + _GAP
        return QRectF(
            _GAP + column * (width + _GAP), _GAP + row * pitch, width, width * self._shape
        )

    def _forget(self) -> None:
        self.worker.drop()
        self._thumbnails, self._asked = {}, set()

    def _mark(self) -> None:
        if self._workspace.spot != self._marked:
            self._marked = self._workspace.spot
            self.update()

    def _rank(self) -> None:
        settings, line = self._workspace.settings, self.fontMetrics().height()
        count = sum(self.tile(rank).bottom() + line <= self.height() for rank in range(_MOST))
        views = self._workspace.worst_spots()[: max(2, count)]
        self.keys = [
            (settings.test, view.metric if isinstance(view, Place) else settings.metric, view)
            for view in views
        ]
        if self._patient and self._asked - set(self.keys):
            self.worker.drop()  # it may be waiting for a slow metric
            self._asked = set()
        if self._workspace.is_ranked:
            self._fetch()
        elif not self._later.isActive():  # the ranking still changes quickly
            self._later.start()
        self._mark()
        self.update()

    def _fetch(self) -> None:
        self._later.stop()
        missing = [key for key in self.keys if key not in self._thumbnails or key in self._plain]
        patient = self._workspace.is_ranked and not self._workspace.background.stopped
        asked = set(missing) <= self._asked and patient == self._patient
        if asked or not (missing and self._workspace.photographer):
            return
        self._asked, self._patient = set(missing), patient
        photographer = Photographer(self._workspace.photographer.scorer)

        def work(job: Job) -> None:
            def show(key: Key, shot: Shot) -> None:
                assert shot.test and shot.shown is not None
                # With no legend here, another metric's heatmap must not stand in.
                pixels = shot.shown if shot.heat is key[1] else for_display(shot.test)
                size = _THUMBNAIL, max(1, _THUMBNAIL * pixels.shape[0] // pixels.shape[1])
                small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
                job.post(self._keep, key, small, not (shot.is_pending and key[1].map))

            unmapped = []
            for key in missing:
                show(key, shot := photographer.shoot(_request(*key)))
                unmapped += [key] * bool(shot.is_pending and key[1].map)
            for key in unmapped if patient else ():
                show(key, photographer.finish(_request(*key), Terms(dropped=job.dropped.is_set)))

        self.worker.drop()
        self.worker.submit(work)

    def _keep(self, key: Key, pixels: np.ndarray, final: bool) -> None:
        if len(self._thumbnails) > 8 * _MOST:
            self._thumbnails = {k: image for k, image in self._thumbnails.items() if k in self.keys}
        if final:
            self._asked.discard(key)
        self._plain = self._plain - {key} if final else self._plain | {key}
        self._thumbnails[key] = theme.to_qimage(pixels)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._rank()

    def paintEvent(self, event: QPaintEvent) -> None:
        sheet, line = self._workspace.sheet, self.fontMetrics().height()
        comparison = self._workspace.comparison
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            if sheet and not self.keys:
                text = "Scoring stopped" if self._workspace.background.stopped else "Scoring…"
                text = "No view differs" if self._workspace.is_ranked else text
                theme.draw_text(painter, QRectF(self.rect()), text, theme.MUTED, theme.CENTRE)
            for rank, (test, metric, view) in enumerate(self.keys if sheet else ()):
                assert sheet and comparison
                tile = self.tile(rank)
                painter.fillRect(tile, theme.SURROUND)
                if image := self._thumbnails.get((test, metric, view)):
                    fitted = QRectF(image.rect())
                    fitted.setSize(
                        fitted.size().scaled(tile.size(), Qt.AspectRatioMode.KeepAspectRatio)
                    )
                    fitted.moveCenter(tile.center())
                    painter.drawImage(fitted, image)
                if view == self._marked:
                    painter.setPen(theme.pen(theme.MARK, 2))
                    painter.drawRect(tile)
                caption = QRectF(tile.x(), tile.bottom() + 2, tile.width(), line)
                if isinstance(view, Place):
                    name = f"Place {rank + 1}"
                    score = "not seen" if view.unseen > 0.5 else metric.scale.format(view.value)
                else:
                    name = comparison.view_label(view, "r{} c{}")
                    score = metric.scale.format(sheet.of(test, metric)[view])
                room = caption.adjusted(
                    0, 0, -painter.fontMetrics().horizontalAdvance(score) - 6, 0
                )
                # The ends of views' names are what tells them apart.
                theme.draw_text(painter, room, name, theme.MUTED, elide=Qt.TextElideMode.ElideLeft)
                theme.draw_text(painter, caption, score, theme.TEXT, theme.RIGHT)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for rank, (_, _, view) in enumerate(self.keys):
            if self.tile(rank).contains(event.position()):
                self._workspace.go_to(view, boxed=True)
                return


def _request(test: int, metric: Metric, view: int | Place) -> Request:
    if isinstance(view, Place):
        return Request(test, metric, None, view.camera, layer="heatmap")
    return Request(test, metric, view, layer="heatmap")
