"""Lays out and paints the current shot: one pane, two side by side, or a wipe."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import cv2
import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QWidget

from ...core.comparison import Comparison
from ...core.metrics.regions import Box
from ...render.shots import Shot
from ..style import view_colours
from . import annotations, captions, theme
from .magnifier import Magnifier
from .slices import Slices
from .workspace import Workspace

_FLAG = Qt.AlignmentFlag
_SLICE = 90  # the thickness of an epipolar slice
_WAITING = "Drawing…\nThe first start after installing takes a few seconds more."


class Pane(NamedTuple):
    area: QRectF  # that the picture is fitted to
    visible: QRectF
    is_reference: bool


class Stage:
    def __init__(self, widget: QWidget, workspace: Workspace) -> None:
        self.magnifier = Magnifier()
        self.slices = Slices(workspace)
        self.wipe = 0.5  # the divider's place, as a share of the width
        self.band: QRectF | None = None  # being dragged over Gaussians
        self._widget, self._workspace = widget, workspace
        self._images: dict[bool, tuple[np.ndarray, int, QImage]] = {}
        self._frusta: WeakKeyDictionary[Comparison, np.ndarray] = WeakKeyDictionary()

    def panes(self) -> list[Pane]:
        """The test's pane comes last."""
        settings, whole = self._workspace.settings, QRectF(self._widget.rect())
        room = _SLICE if settings.slices else 0
        if settings.layout == "side":
            half = whole.width() // 2 - 1
            left = QRectF(0, 0, half - room, whole.height() - room)
            right = left.translated(whole.width() - half, 0)
            return [Pane(left, left, True), Pane(right, right, settings.reference)]
        area = whole.adjusted(0, 0, -room, -room)
        if settings.layout == "wipe":
            split = round(self.wipe * area.width())
            left, right = QRectF(0, 0, split, area.height()), area.adjusted(split, 0, 0, 0)
            return [Pane(area, left, True), Pane(area, right, settings.reference)]
        return [Pane(area, area, settings.reference)]

    def pane_at(self, point: QPointF) -> Pane:
        panes = self.panes()
        return next((pane for pane in panes if pane.visible.contains(point)), panes[-1])

    def picture(self, pane: Pane, shot: Shot) -> QRectF:
        return self.magnifier.place(pane.area, shot.size, self._widget.devicePixelRatioF())

    def pixel_at(self, point: QPointF) -> tuple[float, float] | None:
        """The picture's coordinates under a point of the widget."""
        if not (shot := self._workspace.shot):
            return None
        picture = self.picture(self.pane_at(point), shot)
        x = (point.x() + 0.01 - picture.x()) / picture.width() * shot.size[0]
        y = (point.y() + 0.01 - picture.y()) / picture.height() * shot.size[1]
        return (x, y) if 0 <= x < shot.size[0] and 0 <= y < shot.size[1] else None

    def take_band(self) -> Box | None:
        """The pixels that it touches."""
        band, shot, self.band = self.band, self._workspace.shot, None
        if band is None or not shot:
            return None
        picture = self.picture(self.pane_at(band.topLeft()), shot)
        corners = np.subtract(
            [band.topLeft().toTuple(), band.bottomRight().toTuple()], picture.topLeft().toTuple()
        )  # pyright: ignore
        corners = np.floor(np.sort(corners + 0.01, axis=0) * shot.size / picture.size().toTuple())  # pyright: ignore
        start, end = (corners + np.array([[0], [1]])).clip(0, shot.size).astype(int)
        return Box(*start.tolist(), *(end - start).tolist()) if (end > start).all() else None

    def reveal(self, shot: Shot) -> None:
        """Bring the worst region into the pane, and out from behind the wipe."""
        pane = self.panes()[-1]
        box = annotations.box_area(self.picture(pane, shot), shot)
        if shot.box and not pane.area.contains(box.center()):
            x, y, width, height = shot.box
            self.magnifier.reveal((x + width / 2) / shot.size[0], (y + height / 2) / shot.size[1])
            box = annotations.box_area(self.picture(pane, shot), shot)
        if self._workspace.settings.layout == "wipe":
            self.wipe = min(self.wipe, max(0, (box.left() - 16) / pane.area.width()))

    def paint(self, painter: QPainter) -> None:
        whole, workspace = QRectF(self._widget.rect()), self._workspace
        painter.fillRect(whole, theme.SURROUND)
        shot, comparison = workspace.shot, workspace.comparison
        if not (shot and comparison):
            painter.setPen(theme.MUTED)
            text = _WAITING if workspace.is_busy else "No picture"
            painter.drawText(whole, int(theme.CENTRE) | int(Qt.TextFlag.TextWordWrap), text)
            return
        panes = self.panes()
        for pane in panes:
            self._paint_pane(painter, pane, shot, comparison)
        if workspace.settings.layout == "wipe":
            self._paint_divider(painter, panes[-1].visible)
        if not panes[-1].is_reference and (legend := captions.legend_of(shot, workspace.options)):
            annotations.draw_legend(painter, panes[-1].area, legend)
        if self.band is not None:
            annotations.draw_outline(painter, self.band.normalized())
        if shot.notice:
            area = panes[0].area.united(panes[-1].area)
            annotations.draw_tag(painter, area, shot.notice, _FLAG.AlignBottom, QColor("#ffd479"))

    def _paint_pane(
        self, painter: QPainter, pane: Pane, shot: Shot, comparison: Comparison
    ) -> None:
        picture = self.picture(pane, shot)
        entry = comparison.reference if pane.is_reference else comparison.tests[shot.request.test]
        if entry in self.slices.found:
            self._paint_slices(painter, pane, picture, shot, self.slices.found[entry])
        painter.save()
        painter.setClipRect(pane.visible)
        pixels = shot.shown_reference if pane.is_reference else shot.shown
        if pixels is not None:
            zoom = picture.width() * self._widget.devicePixelRatioF() / pixels.shape[1]
            # Magnified pixels stay square, so that they can be inspected.
            smooth = bool(shot.request.draft) or (zoom < 2 and abs(zoom - 1) > 1e-6)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
            painter.drawImage(picture, self._image(pane.is_reference, pixels, zoom))
            self._paint_frusta(painter, picture, shot, comparison)
            annotations.draw_box(painter, picture, shot)
        if entry in self.slices.found:
            x, y = (picture.width() / shot.size[0] * (c + 0.5) for c in self.slices.pixel)
            painter.setPen(theme.pen(QColor(79, 224, 255, 130)))
            painter.drawLine(QLineF(x, 0, x, picture.height()).translated(picture.topLeft()))
            painter.drawLine(QLineF(0, y, picture.width(), y).translated(picture.topLeft()))
        if entry:
            caption = (
                captions.reference_caption(shot, comparison)
                if pane.is_reference
                else captions.test_caption(shot, comparison, self._workspace.options)
            )
            annotations.draw_tag(painter, pane.visible, caption, _FLAG.AlignTop | _FLAG.AlignLeft)
        painter.restore()

    def _image(self, is_reference: bool, pixels: np.ndarray, zoom: float) -> QImage:
        """Kept between paints. A large picture is averaged down, or thin faults would vanish."""
        shrink = max(1, int(1 / zoom))
        kept = self._images.get(is_reference)
        if not (kept and kept[0] is pixels and kept[1] == shrink):
            size = [max(1, side // shrink) for side in pixels.shape[1::-1]]
            small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA) if shrink > 1 else pixels
            kept = self._images[is_reference] = pixels, shrink, theme.to_qimage(small)
        return kept[2]

    def _paint_frusta(
        self, painter: QPainter, picture: QRectF, shot: Shot, comparison: Comparison
    ) -> None:
        workspace, request = self._workspace, shot.request
        wanted = workspace.settings.frusta and comparison.has_views and comparison.field is None
        if not (wanted and request.camera and request.view is None):
            return
        if comparison not in self._frusta:
            self._frusta[comparison] = annotations.frustum_corners(comparison.cameras)
        colours = [theme.TEXT.name()] * len(comparison)
        if workspace.sheet:
            colours = view_colours(
                workspace.sheet, request.test, workspace.settings.metric, workspace.view_limits
            )
        annotations.draw_frusta(painter, picture, request.camera, self._frusta[comparison], colours)

    def _paint_slices(
        self,
        painter: QPainter,
        pane: Pane,
        picture: QRectF,
        shot: Shot,
        pair: tuple[np.ndarray, np.ndarray],
    ) -> None:
        """Below and beside the picture, and aligned with it."""
        shown, gap = picture.intersected(pane.area), 4
        below = QRectF(picture.x(), shown.bottom() + gap, picture.width(), _SLICE - 2 * gap)
        beside = QRectF(shown.right() + gap, picture.y(), _SLICE - 2 * gap, picture.height())
        at_edge = pane.visible.right() == pane.area.right()
        clips = (
            pane.visible.adjusted(0, 0, 0, _SLICE),
            pane.area.adjusted(0, 0, _SLICE * at_edge, 0),
        )
        for strip, clip, pixels in list(zip((below, beside), clips, pair, strict=True))[
            : 1 + at_edge
        ]:
            painter.save()
            painter.setClipRect(clip)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(strip, theme.to_qimage(pixels))
            painter.restore()

    def _paint_divider(self, painter: QPainter, right: QRectF) -> None:
        painter.fillRect(QRectF(right.x() - 1, 0, 2, right.height()), theme.TEXT)
        painter.fillRect(QRectF(right.x() - 4, right.center().y() - 20, 8, 40), theme.TEXT)
