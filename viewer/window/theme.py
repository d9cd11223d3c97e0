"""Neutral dark greys, so that nothing tints the picture, and the drawing that widgets share."""

import html
from pathlib import Path

import cv2
import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QImage, QPainter, QPalette, QPen, QPixmap
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from ...render.overlay import RAMP

SURROUND = QColor("#1b1b1b")
PANEL = QColor("#282828")
WELL = QColor("#1f1f1f")
LINE = QColor("#444444")
TEXT = QColor("#e6e6e6")
MUTED = QColor("#9d9d9d")
MARK = QColor("#4fe0ff")  # the current view and the worst region; no heat colour is near it
BAD = QColor("#ff8f80")
PLATE = QColor(18, 18, 18, 215)

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def apply(app: QApplication) -> None:
    app.setStyle("Fusion")
    role = QPalette.ColorRole
    palette = QPalette(QColor("#3a3a3a"), PANEL)
    palette.setColor(role.Base, WELL)
    palette.setColor(role.AlternateBase, PANEL)
    palette.setColor(role.Highlight, QColor("#505050"))
    palette.setColor(role.PlaceholderText, QColor("#7c7c7c"))
    for text in (role.Text, role.WindowText, role.ButtonText, role.HighlightedText):
        palette.setColor(text, TEXT)
        palette.setColor(QPalette.ColorGroup.Disabled, text, QColor("#7c7c7c"))
    app.setPalette(palette)
    app.setWindowIcon(icon())
    app.setDesktopFileName("plenoscope")
    app.setStyleSheet(Path(__file__).with_suffix(".qss").read_text("utf-8"))


def icon() -> QIcon:
    return QIcon(str(Path(__file__).with_name("icon.svg")))


def label(text: str = "", kind: str = "", wrap: bool = False) -> QLabel:
    """Plain text, since file names may look like markup. `kind` picks a style in theme.qss."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setObjectName(kind)
    return made


def tooltip(text: str) -> str:
    """Tooltips guess whether they hold markup, so make sure that a file's name is not."""
    return f"<p style='white-space: pre'>{html.escape(text)}</p>"


def canvas_for(widget: QWidget) -> QPixmap:
    """A blank of the widget's size, at the screen's resolution."""
    pixmap = QPixmap(widget.size() * widget.devicePixelRatioF())
    pixmap.setDevicePixelRatio(widget.devicePixelRatioF())
    pixmap.fill(PANEL)
    return pixmap


def to_qimage(rgb: np.ndarray) -> QImage:
    """A copy of (H, W, 3) uint8 pixels, in the layout that Qt paints fastest."""
    image = QImage(rgb.shape[1], rgb.shape[0], QImage.Format.Format_RGB32)
    cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA, np.asarray(image.bits()).reshape(*rgb.shape[:2], 4))
    return image


def pen(colour: QColor | str, width: float = 1) -> QPen:
    made = QPen(QColor(colour), width)
    made.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    return made


def draw_text(
    painter: QPainter,
    area: QRectF,
    text: str,
    colour: QColor = TEXT,
    align: Qt.AlignmentFlag = LEFT,
    elide: Qt.TextElideMode = Qt.TextElideMode.ElideMiddle,
) -> None:
    painter.setPen(colour)
    fitted = painter.fontMetrics().elidedText(text, elide, int(area.width()) + 1)
    painter.drawText(area, align, fitted)


def draw_heading(painter: QPainter, area: QRectF, text: str) -> None:
    painter.save()
    font = painter.font()
    font.setBold(True)
    painter.setFont(font)
    draw_text(painter, area, text, MUTED)
    painter.restore()


def draw_scale(painter: QPainter, area: QRectF, ticks: list[str], ramp: np.ndarray = RAMP) -> None:
    """A (256, 3) ramp with labels for its start, middle and end below it."""
    painter.drawImage(QRectF(area.x(), area.y(), area.width(), 8), to_qimage(ramp[None]))
    for text, align in zip(ticks, (LEFT, CENTRE, RIGHT), strict=True):
        draw_text(painter, area.adjusted(0, 10, 0, 0), text, MUTED, align)
