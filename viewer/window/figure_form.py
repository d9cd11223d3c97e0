"""The dialog that previews a figure, and lets its inset be moved before it is saved."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from ...core.metrics.apart import Terms
from ...render.shots import Photographer, Request
from . import theme
from .figure import Figure, Sheet, compose
from .workers import Job, Worker

_MARGIN = 12
_MOST_TESTS = 9


class _Preview(QWidget):
    pointed = Signal(float, float)  # shares of a picture

    def __init__(self) -> None:
        super().__init__()
        self.sheet: Sheet | None = None
        self.note = "Drawing…"
        self._image: QImage | None = None
        self.setMinimumSize(480, 240)
        self.setCursor(Qt.CursorShape.CrossCursor)

    def show_figure(self, figure: Figure) -> None:
        self.sheet, self._image = Sheet(figure), None
        self.update()

    def page(self) -> QRectF:
        assert self.sheet
        room = QRectF(self.rect()).adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        page = QRectF(0, 0, self.sheet.width, self.sheet.height)
        page.setSize(page.size().scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio))
        page.moveCenter(room.center())
        return page

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._image = None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), "white")
            if not self.sheet:
                painter.setPen(theme.LINE)
                painter.drawText(
                    self.rect(), int(theme.CENTRE) | int(Qt.TextFlag.TextWordWrap), self.note
                )
                return
            page = self.page()
            if self._image is None:
                self._image = self.sheet.image(
                    max(1, round(page.width() * self.devicePixelRatioF()))
                )
            painter.drawImage(page, self._image)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.sheet:
            return
        page = self.page()
        point = QPointF(event.position() - page.topLeft()) * (self.sheet.width / page.width())
        for _, area in self.sheet.places():
            if area.contains(point):
                within = point - area.topLeft()
                self.pointed.emit(within.x() / area.width(), within.y() / area.height())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)


class FigureForm(QDialog):
    def __init__(
        self,
        parent: QWidget,
        photographer: Photographer,
        request: Request,
        save: Callable[[Callable[[Path], None]], bool],
    ) -> None:
        """`save` asks for a file to write, and says whether one was chosen."""
        super().__init__(parent)
        self.setWindowTitle("Export a figure")
        self.resize(parent.size() * 0.8)
        self._photographer, self._request, self._save = photographer, request, save
        self.worker, self.preview = Worker("figure", self._fail), _Preview()
        self.every_test = QCheckBox("Every test")
        self.every_test.setEnabled(1 < len(photographer.scorer.comparison.tests) <= _MOST_TESTS)
        self.zoom = QSpinBox(prefix="Inset ×", minimum=1, maximum=16, value=Figure.zoom)
        self.zoom.setSpecialValueText("No inset")
        kinds = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(kinds.Save | kinds.Cancel)
        row, layout = QHBoxLayout(), QVBoxLayout(self)
        row.setSpacing(16)
        hint = theme.label("Click a picture to move the inset.", "muted")
        for widget in (self.every_test, self.zoom, hint, self.buttons):
            row.addWidget(widget, widget is hint)
        layout.addWidget(self.preview, 1)
        layout.addLayout(row)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.every_test.toggled.connect(self._compose)
        self.zoom.valueChanged.connect(self._magnify)
        self.preview.pointed.connect(self._move)
        self.finished.connect(self.worker.close)
        self._spot: tuple[float, float] | None = None  # once the user has chosen one
        self._compose()

    def _compose(self) -> None:
        photographer, request = self._photographer, self._request
        every = range(len(photographer.scorer.comparison.tests))
        tests = every if self.every_test.isChecked() else [request.test]

        def work(job: Job) -> None:
            terms = Terms(urgent=True, dropped=job.dropped.is_set)
            job.post(self._show, compose(photographer, request, tests, terms))

        self.buttons.button(QDialogButtonBox.StandardButton.Save).setEnabled(False)
        self.worker.drop()
        self.worker.submit(work)

    def _show(self, figure: Figure) -> None:
        self.buttons.button(QDialogButtonBox.StandardButton.Save).setEnabled(True)
        self._adjust(figure)

    def _adjust(self, figure: Figure) -> None:
        self.preview.show_figure(
            replace(figure, spot=self._spot or figure.spot, zoom=self.zoom.value())
        )

    def _magnify(self) -> None:
        if sheet := self.preview.sheet:
            self._adjust(sheet.figure)

    def _move(self, x: float, y: float) -> None:
        self._spot = x, y
        self._magnify()

    def _fail(self, message: str) -> None:
        self.preview.sheet, self.preview.note = None, message
        self.preview.update()

    def accept(self) -> None:
        if self.preview.sheet and self._save(self.preview.sheet.save):
            super().accept()
