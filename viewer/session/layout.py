"""Where things stand on an observer's screen, and how its words and buttons are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QColor, QFont, QPainter

_CENTRED = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value


@dataclass(frozen=True)
class Layout:
    """In device pixels. The strip for voting takes the same share of every screen."""

    width: int
    height: int
    gap: int = 0  # between two pictures
    surround: float = 0.5
    captioned: bool = False  # whether a line above the pictures is needed

    @property
    def unit(self) -> int:
        """The height of a letter."""
        return max(12, min(self.height // 54, self.width // 80))

    @property
    def _top(self) -> int:
        return 2 * self.unit * self.captioned

    def room(self, count: int) -> tuple[int, int]:
        """The largest pictures that fit, `count` side by side."""
        width = (self.width - self.gap * (count - 1)) // count
        return width, self.height - 7 * self.unit - self._top

    def fits(self, size: tuple[int, int], count: int) -> bool:
        return all(side <= most for side, most in zip(size, self.room(count), strict=True))

    def pictures(self, size: tuple[int, int], count: int) -> list[QRect]:
        width, height = size
        left = (self.width - count * width - (count - 1) * self.gap) // 2
        top = min((self.height - height) // 2, self._top + self.room(count)[1] - height)
        return [QRect(left + i * (width + self.gap), top, width, height) for i in range(count)]

    @property
    def prompt(self) -> QRect:
        return QRect(
            self.unit, self.height - 7 * self.unit, self.width - 2 * self.unit, 5 * self.unit // 2
        )

    def buttons(self, count: int) -> list[QRect]:
        unit = self.unit
        pitch = min(11 * unit, (self.width - 2 * unit) // count)
        left, top = (self.width - count * pitch + unit // 2) // 2, self.height - 9 * unit // 2
        return [
            QRect(left + i * pitch, top, pitch - unit // 2, 7 * unit // 2) for i in range(count)
        ]

    def button_at(self, point: QPoint, count: int) -> int | None:
        """From 1, at the left."""
        return next(
            (i for i, area in enumerate(self.buttons(count), 1) if area.contains(point)), None
        )

    def write(
        self, painter: QPainter, area: QRect, text: str, size: float = 1, faint: bool = False
    ) -> None:
        """Centred and wrapped, and made smaller until it fits."""
        font, pixels = QFont(painter.font()), round(size * self.unit)
        font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)  # no coloured fringes
        for smaller in range(pixels, 5, -1):
            font.setPixelSize(smaller)
            painter.setFont(font)
            if area.contains(painter.boundingRect(area, _CENTRED, text)):
                break
        ink = 0 if self.surround > 0.35 else 0.85
        painter.setPen(_grey((ink + self.surround) / 2 if faint else ink))
        painter.drawText(area, _CENTRED, text)

    def page(self, painter: QPainter, paragraphs: Sequence[str]) -> None:
        width = min(44 * self.unit, self.width - 2 * self.unit)
        area = QRect((self.width - width) // 2, 7 * self.unit, width, self.height - 15 * self.unit)
        self.write(painter, area, "\n\n".join(filter(None, paragraphs)), 1.35)

    def draw_buttons(
        self, painter: QPainter, labels: Sequence[str], keys: Sequence[str], lit: bool
    ) -> None:
        lift = (0.16 if lit else 0.03) * (1 if self.surround < 0.8 else -1)
        unit = self.unit
        for area, label, key in zip(self.buttons(len(labels)), labels, keys, strict=True):
            painter.fillRect(area, _grey(self.surround + lift))
            self.write(painter, area.adjusted(4, unit // 5, -4, -6 * unit // 5), label, 1, not lit)
            below = area.adjusted(0, 21 * unit // 10, 0, -unit // 4)
            self.write(painter, below, key, 0.8, faint=True)

    def caption(self, painter: QPainter, picture: QRect, text: str) -> None:
        above = QRect(picture.x(), picture.y() - 2 * self.unit, picture.width(), 2 * self.unit)
        self.write(painter, above, text)


def _grey(level: float) -> QColor:
    return QColor.fromRgbF(level, level, level)
