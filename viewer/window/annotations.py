"""What is drawn over the picture: names, the legend, the worst region and cameras."""

import cv2
import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter

from ...core.camera import Camera
from ...render.overlay import HATCH
from ...render.shots import Shot
from . import theme
from .captions import Legend

_MARGIN = 10
_MOST_FRUSTA = 200
_FRUSTUM_LINE = [1, 0, 2, 1, 4, 0, 3, 4, 3, 2]  # one stroke through all eight edges


def draw_tag(
    painter: QPainter, area: QRectF, text: str, place: Qt.AlignmentFlag, colour: QColor = theme.TEXT
) -> None:
    """One line on a plate, in a corner or at an edge of `area`."""
    area = area.adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
    metrics = painter.fontMetrics()
    plate = QRectF(
        0, 0, min(metrics.horizontalAdvance(text) + 18, area.width()), metrics.height() + 8
    )
    plate.moveCenter(area.center())
    flag = Qt.AlignmentFlag
    if place & flag.AlignLeft:
        plate.moveLeft(area.left())
    if place & flag.AlignRight:
        plate.moveRight(area.right())
    if place & flag.AlignTop:
        plate.moveTop(area.top())
    if place & flag.AlignBottom:
        plate.moveBottom(area.bottom())
    painter.fillRect(plate, theme.PLATE)
    theme.draw_text(painter, plate.adjusted(8, 0, -8, 0), text, colour)


def draw_legend(painter: QPainter, area: QRectF, legend: Legend) -> None:
    title, ticks, ramp, hatched = legend
    line = painter.fontMetrics().height()
    width = min(
        max(230, painter.fontMetrics().horizontalAdvance(title) + 20), area.width() - 2 * _MARGIN
    )
    plate = QRectF(0, 0, width, (2 + hatched) * line + 24 + 4 * hatched)
    plate.moveBottomRight(area.adjusted(0, 0, -_MARGIN, -_MARGIN).bottomRight())
    painter.fillRect(plate, theme.PLATE)
    inner = plate.adjusted(9, 5, -9, -4)
    theme.draw_text(painter, QRectF(inner.x(), inner.y(), inner.width(), line), title)
    theme.draw_scale(
        painter, QRectF(inner.x(), inner.y() + line + 4, inner.width(), line + 11), ticks, ramp
    )
    if hatched:
        last = QRectF(inner.x(), inner.bottom() - line, inner.width(), line)
        swatch = QBrush(QColor(HATCH, HATCH, HATCH), Qt.BrushStyle.BDiagPattern)
        painter.fillRect(QRectF(last.x(), last.y() + 2, 24, line - 4), swatch)
        theme.draw_text(painter, last.adjusted(32, 0, 0, 0), "Not seen by the photos", theme.MUTED)


def box_area(picture: QRectF, shot: Shot) -> QRectF:
    scale = picture.width() / shot.size[0]
    return QRectF(*(scale * side for side in shot.box or (0, 0, 0, 0))).translated(
        picture.topLeft()
    )


def draw_box(painter: QPainter, picture: QRectF, shot: Shot) -> None:
    if shot.box:
        draw_outline(painter, box_area(picture, shot))


def draw_outline(painter: QPainter, area: QRectF) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for colour, width in ((QColor("black"), 4), (theme.MARK, 2)):
        painter.setPen(theme.pen(colour, width))
        painter.drawRect(area)


def frustum_corners(cameras: tuple[Camera, ...]) -> np.ndarray:
    """(N, 5, 3) each camera's position and the corners of a small picture in front of it."""
    # All at once, since this runs in a paint, and there may be thousands.
    poses = np.array([camera.world_to_camera[:3] for camera in cameras])
    lenses = np.array([(c.fx, c.fy, c.cx, c.cy, c.width, c.height) for c in cameras])
    focal, centre, size = lenses.reshape(-1, 3, 1, 2).swapaxes(0, 1)
    rotations = poses[..., :3]
    positions = -poses[:, None, :, 3] @ rotations
    depth = 0.07 * float(np.linalg.norm(positions.std(axis=0))) or 0.05
    slopes = (size * [(0, 0), (1, 0), (1, 1), (0, 1)] - centre) / focal
    corners = depth * np.insert(slopes, 2, 1, axis=2) @ rotations + positions
    return np.concatenate([positions, corners], axis=1)


def draw_frusta(
    painter: QPainter, picture: QRectF, camera: Camera, corners: np.ndarray, colours: list[str]
) -> None:
    seen = camera.project(corners)
    pixels = seen[..., :2] / camera.size
    size = np.linalg.norm(corners[:, 0] - corners[:, 1], axis=1)
    # One right beside the eye would fill the picture with lines.
    shown = (seen[..., 2].min(axis=1) > 4 * size) & (np.abs(pixels[:, 0] - 0.5) < 0.6).all(axis=1)
    points = pixels * (picture.width(), picture.height()) + (picture.x(), picture.y())
    nearest = np.flatnonzero(shown)[np.argsort(seen[shown, 0, 2])][:_MOST_FRUSTA]
    # In Qt's OpenGL engine each stroke is a draw call of its own, so draw them into one picture.
    ratio = painter.device().devicePixelRatioF()
    area = picture.intersected(painter.clipBoundingRect())
    layer = np.zeros(
        (max(1, int(area.height() * ratio)), max(1, int(area.width() * ratio)), 4), np.uint8
    )
    lines = np.rint(16 * ratio * (points - (area.x(), area.y()))).astype(np.int32)[:, _FRUSTUM_LINE]
    for view in nearest[::-1]:
        red, green, blue, _ = QColor(colours[view]).toTuple()  # pyright: ignore
        # Lightened, since the cold end of the ramp is as black as the background.
        colour = (*(70 + 0.72 * part for part in (red, green, blue)), 255)
        cv2.polylines(
            layer, [lines[view].copy()], False, colour, max(1, round(ratio)), cv2.LINE_AA, 4
        )
    height, width, _ = layer.shape
    painter.drawImage(
        area, QImage(layer.data, width, height, QImage.Format.Format_RGBA8888_Premultiplied)
    )
