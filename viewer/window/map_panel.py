"""The view map: a grid of views, or cameras from above, coloured by score."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QToolTip, QWidget

from ...core.navigation import GridNavigator
from ...core.view_map import ViewMap, view_map
from ..style import OUTLINED, UNSCORED, view_colours
from . import theme
from .captions import scale_ticks
from .workspace import Workspace

_MANY = 400  # views


class MapPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._map: ViewMap | None = None
        self._drawn: QPixmap | None = None  # all but the marker, which moves with every frame
        self.setMinimumSize(220, 200)
        self.setMouseTracking(True)
        workspace.opened.connect(self._open)
        workspace.changed.connect(self._invalidate)
        workspace.background.scores_changed.connect(self._invalidate)
        workspace.frames.arrived.connect(self.update)

    def _open(self) -> None:
        comparison = self._workspace.comparison
        self._map = view_map(comparison) if comparison else None
        self._invalidate()

    def _invalidate(self) -> None:
        self._drawn = None
        self.update()

    def _frame(self, layout: ViewMap) -> tuple[np.ndarray, float]:
        """The map's top left corner, and the size of one mark."""
        line = self.fontMetrics().height()
        area = QRectF(self.rect()).adjusted(
            12, line + 14, -12, -(line + 24) if self._workspace.sheet else -10
        )
        mark = min(area.width() / layout.extent[0], area.height() / layout.extent[1], 48)
        return np.array(area.center().toTuple()) - np.multiply(layout.extent, mark / 2), mark

    def centre_of(self, view: int) -> QPointF:
        assert self._map
        origin, mark = self._frame(self._map)
        return QPointF(*(origin + mark * self._map.centres[view]))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._drawn = None

    def paintEvent(self, event: QPaintEvent) -> None:
        navigator = self._workspace.navigator
        if not (self._map and navigator):
            return
        if self._drawn is None:
            self._drawn = theme.canvas_for(self)
            with QPainter(self._drawn) as painter:
                painter.setFont(self.font())
                self._draw_views(painter, self._map)
        origin, mark = self._frame(self._map)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._drawn)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            centre, radius = self.centre_of(navigator.last_view), max(4, 0.26 * mark)
            if isinstance(navigator, GridNavigator):
                centre = QPointF(
                    *(origin + mark * (navigator.offset + navigator.field.reach + 0.5))
                )
            painter.setPen(
                theme.pen("black", 1.5) if navigator.view is not None else theme.pen(theme.MARK, 2)
            )
            painter.setBrush(theme.MARK if navigator.view is not None else Qt.BrushStyle.NoBrush)
            painter.drawEllipse(centre, radius, radius)

    def _draw_views(self, painter: QPainter, layout: ViewMap) -> None:
        workspace, line = self._workspace, self.fontMetrics().height()
        sheet, settings, limits = workspace.sheet, workspace.settings, workspace.view_limits
        theme.draw_heading(
            painter,
            QRectF(10, 7, self.width() - 20, line),
            "Views" if layout.headings is None else "Cameras from above",
        )
        colours = [UNSCORED] * len(layout.centres)
        if sheet:
            colours = view_colours(sheet, settings.test, settings.metric, limits)
            legend = QRectF(12, self.height() - line - 14, self.width() - 24, line + 10)
            theme.draw_scale(painter, legend, scale_ticks(settings.metric.scale, limits))
        origin, mark = self._frame(layout)
        centres = origin + mark * layout.centres
        half = mark / 2 - (0.5 if mark > 5 else 0)

        def box(view: int) -> QRectF:
            x, y = centres[view].tolist()
            return QRectF(x - half, y - half, 2 * half, 2 * half)

        draw = painter.drawRect if layout.headings is None else painter.drawEllipse
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen if layout.headings is None else theme.pen("#777777"))
        if len(centres) > _MANY:
            painter.drawImage(QRectF(self.rect()), self._crowd(centres, mark / 2, colours))
        else:
            if layout.headings is not None:
                lines = np.hstack([centres, centres + 1.2 * mark * layout.headings])
                painter.drawLines([QLineF(*ends) for ends in lines.tolist()])
            for view, colour in enumerate(colours):
                painter.setBrush(QColor(colour))
                draw(box(view))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(theme.pen(theme.SURROUND, 1.5))
        for view in np.flatnonzero(sheet.black).tolist() if sheet else ():
            cross = box(view).adjusted(half / 2, half / 2, -half / 2, -half / 2)
            painter.drawLines(
                [
                    QLineF(cross.topLeft(), cross.bottomRight()),
                    QLineF(cross.topRight(), cross.bottomLeft()),
                ]
            )
        for colour, inset in (("black", 2), ("white", 0.75)):  # one shows on any heat colour
            painter.setPen(theme.pen(colour, 1.5))
            for view in workspace.worst_views()[:OUTLINED]:
                grown = inset - (2 if layout.headings is not None else 0)
                draw(box(view).adjusted(grown, grown, -grown, -grown))

    def _crowd(self, centres: np.ndarray, half: float, colours: list[str]) -> QImage:
        """All the marks as squares in one picture, since a call for each would stall the window."""
        ratio = self.devicePixelRatioF()
        width, height = round(self.width() * ratio), round(self.height() * ratio)
        pixels = np.zeros((height, width, 4), np.uint8)
        own = np.frombuffer(bytes.fromhex("".join(f"{c[1:]}ff" for c in colours)), np.uint8)
        offsets = np.arange(math.ceil(2 * half * ratio))
        x, y = np.rint((centres - half) * ratio).astype(int).T[..., None] + offsets
        pixels[y.clip(0, height - 1)[:, :, None], x.clip(0, width - 1)[:, None]] = own.reshape(
            -1, 1, 1, 4
        )
        return QImage(pixels.data, width, height, QImage.Format.Format_RGBA8888).copy()

    def _view_at(self, point: QPointF) -> int | None:
        if not self._map:
            return None
        origin, mark = self._frame(self._map)
        distances = np.hypot(*(origin + mark * self._map.centres - point.toTuple()).T)
        return int(distances.argmin()) if distances.min() < max(mark, 10) else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (view := self._view_at(event.position())) is not None:
            self._workspace.go_to(view)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        workspace, view = self._workspace, self._view_at(event.position())
        if view is None or not workspace.comparison:
            QToolTip.hideText()
        elif event.buttons() != Qt.MouseButton.NoButton:
            workspace.go_to(view)
        else:
            lines, test, metric = (
                [workspace.comparison.view_names[view]],
                workspace.settings.test,
                workspace.settings.metric,
            )
            if sheet := workspace.sheet:
                score = metric.scale.format(sheet.of(test, metric)[view])
                lines.append(f"{workspace.score_title} {score} {sheet.note(test, metric, view)}")
            QToolTip.showText(
                event.globalPosition().toPoint(), theme.tooltip("\n".join(lines)), self
            )
