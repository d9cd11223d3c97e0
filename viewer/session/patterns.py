"""Test patterns. They take the stimuli's colour path, so they show what an observer would get."""

import time
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QKeyEvent, QPainter

from ...core.image import Image
from .layout import Layout
from .screen import Act, Screen

Pattern = Callable[[int, int], np.ndarray]  # (H, W) greys from 0 to 1, for a width and a height

_PEAK = 65535  # 257 times 255, so that 8-bit levels stay exact


def _patches(levels: np.ndarray, ground: float) -> Pattern:
    def make(width: int, height: int) -> np.ndarray:
        picture, pitch = np.full((height, width), float(ground)), width // (len(levels) + 1)
        for i, level in enumerate(levels):
            left, margin = (width - pitch * len(levels)) // 2 + i * pitch, pitch // 8
            picture[height // 3 : -height // 3, left + margin : left + pitch - margin] = level
        return picture

    return make


def _flat(level: float) -> Pattern:
    return lambda width, height: np.full((height, width), level)


def _steps(width: int, height: int) -> np.ndarray:
    return np.tile(np.rint(np.arange(width) * 17 // width * 255 / 16) / 255, (height, 1))


def _grid(width: int, height: int) -> np.ndarray:
    y, x = np.indices((height, width))
    return np.choose(3 * x // width, [x, x + y, y]) % 2.0


def _ramp(width: int, height: int) -> np.ndarray:
    fine = 128 + np.arange(width) * 128 // width  # 10-bit levels
    coarse = np.rint(fine / 1023 * 255) / 255
    return np.where(np.arange(height)[:, None] < height // 2, coarse, fine / 1023)


PATTERNS: dict[str, tuple[Pattern, str]] = {
    "Black level": (
        _patches(np.array([1, 2, 3, 4, 6, 8, 12, 16]) / 255, 0),
        "Levels 1, 2, 3, 4, 6, 8, 12 and 16 on black. In a dim room you should see nearly all.",
    ),
    "White level": (
        _patches(np.array([239, 243, 247, 249, 251, 252, 253, 254]) / 255, 1),
        "Levels 239 to 254 on white. You should see nearly all.",
    ),
    "Grey steps": (_steps, "17 steps. Each should be distinct, and free of tint."),
    "Uniformity, white": (_flat(1), "Read the peak and the white point at the centre."),
    "Uniformity, grey": (_flat(128 / 255), "Level 128. Gamma is log(reading / peak) / log(0.502)."),
    "Uniformity, black": (_flat(0), "Read the black level at the centre, with these words hidden."),
    "One-pixel grid": (
        _grid,
        "Lines and checks should be crisp. Bands mean that something rescales.",
    ),
    "10-bit ramp": (_ramp, "8 bits above, 10 below. If the bands are as wide below, you have 8."),
    "Tearing": (_flat(0), "The bar should glide, and never break or jump."),
}


class Patterns(Act):
    def __init__(self, screen: Screen) -> None:
        super().__init__(screen)
        self.index, self._worded = 0, True
        self._made: tuple[object, np.ndarray] | None = None

    def paint(self, painter: QPainter) -> None:
        (width, height), screen = self.screen.pixels, self.screen
        name, (make, advice) = list(PATTERNS.items())[self.index]
        if not self._made or self._made[0] != (name, width, height):
            greys = np.rint(make(width, height) * _PEAK).astype(np.uint16)
            packed = screen.output.packed(Image(np.dstack([greys] * 3), _PEAK))
            self._made = (name, width, height), packed
        screen.draw(painter, QPoint(), self._made[1])
        if name == "Tearing":
            x = int(time.perf_counter() * width / 2) % width
            painter.fillRect(x, 0, width // 40, height, Qt.GlobalColor.white)
        if self._worded:
            layout = Layout(width, height, surround=0)
            strip = QRect(0, height - 4 * layout.unit, width, 4 * layout.unit)
            painter.fillRect(strip, Qt.GlobalColor.black)
            half = 2 * layout.unit
            keys = "Left and Right change the pattern, H hides these words, and Esc closes"
            words = f"{self.index + 1} of {len(PATTERNS)}. {name}. {advice}"
            layout.write(painter, strip.adjusted(0, half // 4, 0, -half), words, 0.9)
            layout.write(painter, strip.adjusted(0, half, 0, -half // 4), keys, 0.8, faint=True)

    def swapped(self) -> None:
        if list(PATTERNS)[self.index] == "Tearing":
            self.screen.request()

    def key(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key == Qt.Key.Key_Escape:
            self.screen.close()
            return
        steps = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Space: 1}
        self.index = (self.index + steps.get(key, 0)) % len(PATTERNS)
        self._worded ^= key == Qt.Key.Key_H
        self.screen.request()
