"""A figure for a paper: one viewpoint's pictures, each with a magnified inset, and the legend."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter

from ...core.errors import InputError
from ...core.files import write_bytes
from ...core.metrics.apart import Terms
from ...core.metrics.regions import Box
from ...render.overlay import for_display
from ...render.shots import Photographer, Request, Shot
from . import captions, theme
from .captions import Legend

_PAGE_POINTS = 7 * 72  # the width of two columns
_INSET = 0.42  # its side, as a share of the picture's shorter one
_LEAST_WIDTH = 480  # pixels of a panel; smaller pictures are enlarged by a whole factor
_MOST_COLUMNS = 5  # more would make the page's text too small to read
_OUTLINE = QColor("#00d0ff")
_INK = QColor("black")


class Panel(NamedTuple):
    pixels: np.ndarray  # (H, W, 3) uint8
    lines: list[str]
    legend: Legend | None = None


@dataclass(frozen=True)
class Figure:
    rows: Sequence[Sequence[Panel | None]]
    spot: tuple[float, float]  # what the inset shows, as shares of the picture
    zoom: int = 4  # of the inset; 1 leaves it out

    @property
    def panels(self) -> list[Panel]:
        return [panel for row in self.rows for panel in row if panel]

    @property
    def box(self) -> Box:
        """The pixels that the inset shows."""
        size = np.array(self.panels[0].pixels.shape[1::-1])
        side = max(1, round(_INSET * size.min() / self.zoom))
        corner = np.rint(size * self.spot - side / 2).clip(0, size - side)
        return Box(int(corner[0]), int(corner[1]), side, side)


def compose(
    photographer: Photographer, request: Request, tests: Sequence[int], terms: Terms
) -> Figure:
    """The reference and these tests. The inset is on the worst region of the request's test."""
    comparison, options = photographer.scorer.comparison, photographer.scorer.options
    request = replace(request, boxed=True)
    shots = {
        test: photographer.finish(
            request if test == request.test else replace(request, test=test, marks=None), terms
        )
        for test in tests
    }
    own, top, layers = shots[request.test], list[Panel | None](), list[Panel | None]()
    if own.reference:
        name, place = (
            captions.reference_caption(own, comparison),
            captions.place_words(own, comparison),
        )
        lines = [name, ", ".join(word for word in place if word not in name.split(": "))]
        top.append(Panel(for_display(own.reference), lines))
        layers.append(None)
    for test, shot in shots.items():
        if shot.test and shot.shown is not None:
            about = captions.split_words(shot, comparison) + captions.score_words(shot, options)
            about += captions.place_words(shot, comparison) * (not own.reference)
            lines = [comparison.tests[test].name, *about]
            top.append(Panel(for_display(shot.test), lines))
            legend = captions.legend_of(shot, options)
            layers.append(legend and Panel(shot.shown, [legend.title], legend))
    if not top:
        raise InputError(comparison.tests[request.test].scene.path, own.notice)
    return Figure(_rows(top, layers), _worst_spot(own))


def _rows(top: list[Panel | None], layers: list[Panel | None]) -> list[list[Panel | None]]:
    """Each layer is below its picture, unless there is only one."""
    drawn = [panel for panel in layers if panel]
    bands = [top, layers] if len(drawn) > 1 else [top + drawn]
    count = len(bands[0])
    columns = math.ceil(count / math.ceil(count / _MOST_COLUMNS))
    rows = [band[at : at + columns] for at in range(0, count, columns) for band in bands]
    return [row for row in rows if any(row)]


def _worst_spot(shot: Shot) -> tuple[float, float]:
    x, y, width, height = shot.box or (0, 0, *shot.size)
    return (x + width / 2) / shot.size[0], (y + height / 2) / shot.size[1]


class Sheet:
    """Lays a figure out, in units of one pixel of the PNG."""

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        height, width, _ = figure.panels[0].pixels.shape
        self._scale = -(-_LEAST_WIDTH // width)
        self._cell = width * self._scale, height * self._scale
        columns = len(figure.rows[0])
        self._gap = self._cell[0] // 60
        self.width = columns * (self._cell[0] + self._gap) - self._gap
        # Text is 8 points on the page, unless the panels are too narrow for that.
        self._font = round(min(8 * self.width / _PAGE_POINTS, self._cell[0] / 22))
        self._line = round(1.35 * self._font)
        below = [max(map(self._lines_below, row)) * self._line for row in figure.rows]
        self._tops = np.cumsum([0, *(self._cell[1] + room + self._gap for room in below)]).tolist()
        self.height = self._tops[-1]

    @staticmethod
    def _lines_below(panel: Panel | None) -> int:
        legend = panel and panel.legend
        return 3 + legend.hatched if legend else len(panel.lines) if panel else 0

    def places(self) -> list[tuple[Panel, QRectF]]:
        return [
            (panel, QRectF(column * (self._cell[0] + self._gap), top, *self._cell))
            for row, top in zip(self.figure.rows, self._tops, strict=False)
            for column, panel in enumerate(row)
            if panel
        ]

    def inset(self, area: QRectF) -> QRectF:
        """In the corner farthest from what it shows."""
        side = self.figure.box.width * self.figure.zoom * self._scale
        x, y = self.figure.spot
        left = area.left() if x > 0.5 else area.right() - side
        return QRectF(left, area.top() if y > 0.5 else area.bottom() - side, side, side)

    def paint(self, device: QPaintDevice) -> None:
        """Across the device's whole width."""
        with QPainter(device) as painter:
            painter.scale(*[device.width() / device.devicePixelRatioF() / self.width] * 2)
            painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
            painter.setRenderHint(
                QPainter.RenderHint.SmoothPixmapTransform, device.width() < self.width
            )
            font = painter.font()
            font.setPixelSize(self._font)
            font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
            font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
            painter.setFont(font)
            for panel, area in self.places():
                painter.drawImage(area, _enlarged(panel.pixels, self._scale))
                if self.figure.zoom > 1:
                    self._paint_inset(painter, panel, area)
                self._paint_words(painter, panel, area)

    def _paint_inset(self, painter: QPainter, panel: Panel, area: QRectF) -> None:
        (x, y, side, _), inset, scale = self.figure.box, self.inset(area), self._scale
        # Enlarged here, since a PDF reader would blur the pixels.
        detail = _enlarged(panel.pixels[y : y + side, x : x + side], self.figure.zoom * scale)
        painter.drawImage(inset, detail)
        pen = theme.pen(_OUTLINE, width := 2 * max(1, self._cell[0] // 480))
        pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
        painter.setPen(pen)
        source = QRectF(area.x() + x * scale, area.y() + y * scale, side * scale, side * scale)
        for frame in (source, inset):
            painter.drawRect(frame.marginsRemoved(QMarginsF(*[width / 2] * 4)))

    def _paint_words(self, painter: QPainter, panel: Panel, area: QRectF) -> None:
        line = QRectF(area.x(), area.bottom() + self._gap / 2, area.width(), self._line)
        if legend := panel.legend:
            line.adjust(margin := 0.06 * line.width(), 0, -margin, 0)
            bar = line.adjusted(0, self._gap / 2, 0, -0.2 * self._line)
            painter.drawImage(bar, theme.to_qimage(legend.ramp[None]))
            line.translate(0, self._line)
            for tick, align in zip(
                legend.ticks, (theme.LEFT, theme.CENTRE, theme.RIGHT), strict=True
            ):
                theme.draw_text(painter, line, tick, _INK, align)
            line.translate(0, self._line)
        for text in panel.lines + ["Hatched: not seen by the photos"] * bool(
            legend and legend.hatched
        ):
            _draw_fitted(painter, line, text)
            line.translate(0, self._line)

    def image(self, width: int) -> QImage:
        image = QImage(width, -(-self.height * width // self.width), QImage.Format.Format_RGB32)
        image.fill(QColor("white"))
        self.paint(image)
        return image

    def save(self, path: Path) -> None:
        (content := QBuffer()).open(QBuffer.OpenModeFlag.WriteOnly)
        if path.suffix.lower() == ".pdf":
            page, points = QPdfWriter(content), QSizeF(1, self.height / self.width) * _PAGE_POINTS
            exact = QPageSize.SizeMatchPolicy.ExactMatch
            page.setPageSize(QPageSize(points, QPageSize.Unit.Point, "", exact))
            page.setPageMargins(QMarginsF())
            self.paint(page)
        elif not self.image(self.width).save(content, "PNG"):  # pyright: ignore
            raise InputError(path, "would be too large a picture. Save a PDF, or fewer tests.")
        write_bytes(path, bytes(content.data().data()))


def _draw_fitted(painter: QPainter, line: QRectF, text: str) -> None:
    """A long name gets smaller letters, since a reader needs all of it."""
    painter.save()
    shrink = min(1, line.width() / (painter.fontMetrics().horizontalAdvance(text) + 2))
    painter.translate(line.center())
    painter.scale(shrink, shrink)
    painter.setPen(_INK)
    painter.drawText(QRectF(), int(theme.CENTRE) | int(Qt.TextFlag.TextDontClip), text)
    painter.restore()


def _enlarged(pixels: np.ndarray, factor: int) -> QImage:
    return theme.to_qimage(pixels.repeat(factor, axis=0).repeat(factor, axis=1))
