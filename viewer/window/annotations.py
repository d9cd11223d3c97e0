"""What is drawn over the picture: names, the legend, the worst region and cameras."""

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from ...core.camera import Camera
from ...core.metrics.metric import Scale
from ...render.overlay import DIFFERENCE_GAIN, RAMP, Limits
from ...render.shots import Shot
from . import theme

_MARGIN = 10
_MOST_FRUSTA = 200
_FRUSTUM_EDGES = np.array([(0, 1), (0, 2), (0, 3), (0, 4), (1, 2), (2, 3), (3, 4), (4, 1)])
_GREYS = np.repeat(np.arange(256, dtype=np.uint8)[:, None], 3, axis=1)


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


def scale_ticks(scale: Scale, limits: Limits) -> list[str]:
    values = limits[0], sum(limits) / 2, limits[1]
    if limits == scale.limits:
        return [f"{value:g} {scale.unit}".strip() for value in values]
    return [scale.format(value) for value in values]


def draw_legend(painter: QPainter, area: QRectF, shot: Shot, title: str) -> None:
    ramp = _GREYS
    if shot.layer == "heatmap":
        ramp, ticks = RAMP, scale_ticks(shot.request.metric.scale, shot.limits)
        title += " (auto range)" * shot.request.auto_range
    elif shot.layer == "difference" and shot.test:
        title, ticks = (
            "Absolute difference",
            ["0", "", f"{shot.test.peak / DIFFERENCE_GAIN:.0f} levels"],
        )
    elif shot.layer == "depth":
        title, ticks = "Depth", [f"{shot.limits[0]:.3g}", "", f"{shot.limits[1]:.3g} units"]
    elif shot.layer == "alpha":
        title, ticks = "Alpha", ["0", "0.5", "1"]
    else:
        return
    line = painter.fontMetrics().height()
    width = min(
        max(230, painter.fontMetrics().horizontalAdvance(title) + 20), area.width() - 2 * _MARGIN
    )
    plate = QRectF(0, 0, width, 2 * line + 24)
    plate.moveBottomRight(area.adjusted(0, 0, -_MARGIN, -_MARGIN).bottomRight())
    painter.fillRect(plate, theme.PLATE)
    inner = plate.adjusted(9, 5, -9, -4)
    theme.draw_text(painter, QRectF(inner.x(), inner.y(), inner.width(), line), title)
    theme.draw_scale(painter, inner.adjusted(0, line + 4, 0, 0), ticks, ramp)


def draw_box(painter: QPainter, picture: QRectF, shot: Shot) -> None:
    if box := shot.box:
        scale = picture.width() / shot.size[0]
        outline = QRectF(*(scale * side for side in box)).translated(picture.topLeft())
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for colour, width in ((QColor("black"), 4), (theme.MARK, 2)):
            painter.setPen(theme.pen(colour, width))
            painter.drawRect(outline)


def frustum_corners(cameras: tuple[Camera, ...]) -> np.ndarray:
    """(N, 5, 3) each camera's position and the corners of a small picture in front of it."""
    positions = np.array([camera.position for camera in cameras])
    size = 0.07 * float(np.linalg.norm(positions.std(axis=0))) or 0.05
    corners = [
        camera.unproject(
            [0, camera.width, camera.width, 0], [0, 0, camera.height, camera.height], size
        )
        for camera in cameras
    ]
    return np.concatenate([positions[:, None], corners], axis=1)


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
    for view in nearest[::-1]:
        lines = [QLineF(*edge) for edge in points[view, _FRUSTUM_EDGES].reshape(-1, 4).tolist()]
        for colour, width in ((QColor(255, 255, 255, 90), 3), (QColor(colours[view]), 1.5)):
            painter.setPen(theme.pen(colour, width))
            painter.drawLines(lines)
