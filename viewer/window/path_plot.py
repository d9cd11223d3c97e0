"""The score along the path, one line a test. Scrubbing it moves the camera."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from ..style import plot_heights, runs, test_colour
from . import theme
from .workspace import Workspace


class PathPlot(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._order: list[int] = []
        self._drawn: QPixmap | None = None  # all but the marker, which moves with every frame
        self.setMinimumHeight(60)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        for signal in (workspace.opened, workspace.changed, workspace.background.scores_changed):
            signal.connect(self._invalidate)
        workspace.frames.arrived.connect(self.update)

    def _invalidate(self) -> None:
        comparison = self._workspace.comparison
        self._order, self._drawn = comparison.order if comparison else [], None
        self.update()

    def _area(self) -> QRectF:
        metrics = self.fontMetrics()
        left = metrics.horizontalAdvance("000.00 dB") + 12 if self._workspace.sheet else 12
        return QRectF(self.rect()).adjusted(left, metrics.height() + 14, -12, -10)

    def x_of(self, place: float) -> float:
        area = self._area()
        return area.x() + area.width() * (place + 0.5) / len(self._order)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._drawn = None

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (self._order and (navigator := self._workspace.navigator)):
            return
        area = self._area()
        if self._drawn is None:
            self._drawn = theme.canvas_for(self)
            with QPainter(self._drawn) as painter:
                painter.setFont(self.font())
                self._draw_lines(painter, area, navigator.comparison.grid is not None)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._drawn)
            x = self.x_of(self._order.index(navigator.last_view))
            painter.setPen(theme.pen(theme.MUTED if navigator.view is None else theme.MARK, 2))
            painter.drawLine(QLineF(x, area.top(), x, area.bottom()))

    def _draw_lines(self, painter: QPainter, area: QRectF, on_grid: bool) -> None:
        workspace, line = self._workspace, self.fontMetrics().height()
        sheet, metric, current = workspace.sheet, workspace.settings.metric, workspace.settings.test
        path = "the serpentine" if on_grid else "the views"
        title = f"{workspace.score_title} along {path}" if sheet else f"Place along {path}"
        theme.draw_heading(painter, QRectF(10, 7, self.width() - 20, line), title)
        painter.fillRect(area, theme.WELL)
        if not (sheet and (limits := sheet.spread(metric))):
            return
        for value, top in zip(limits, (area.top() - 3, area.bottom() - line + 3), strict=True):
            label = QRectF(0, top, area.x() - 6, line)
            theme.draw_text(painter, label, metric.scale.format(value), theme.MUTED, theme.RIGHT)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        xs = area.x() + area.width() * (np.arange(len(self._order)) + 0.5) / len(self._order)
        for test in sorted(range(len(sheet.values)), key=lambda test: test == current):
            ys = (
                area.bottom()
                - 4
                - (area.height() - 8) * plot_heights(sheet, test, metric, limits)[self._order]
            )
            colour = QColor(test_colour(test))
            colour.setAlpha(255 if test == current else 130)
            # Separate segments: Qt takes seconds to stroke one long, wide, jagged line.
            for run in runs(ys):
                points = [
                    QPointF(x, y) for x, y in zip(xs[run].tolist(), ys[run].tolist(), strict=True)
                ]
                painter.setPen(theme.pen(colour, 2 if test == current and len(xs) < 500 else 1))
                if len(points) > 1:
                    painter.drawLines([QLineF(*ends) for ends in pairwise(points)])
                else:
                    painter.drawEllipse(points[0], 1, 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._order:
            area = self._area()
            place = int((event.position().x() - area.x()) / area.width() * len(self._order))
            self._workspace.go_to(self._order[min(max(place, 0), len(self._order) - 1)])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
