"""Measures a screen: its refresh rate, whether swaps wait for it, and whether pixels are exact."""

import time
from collections.abc import Callable
from importlib import metadata

import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtGui import QPainter

from ...core.image import Image
from ...core.study.records import Setup
from ...render.study.reels import Output
from .screen import BITS_REQUESTED, Act, Screen, monitor_name

_SETTLE = 0.3  # seconds that a window manager gets to make the window full screen
_SWAPS = 60
_DAWDLE = 0.0015  # seconds
_CORNER = QPoint(33, 17)


def refresh_of(intervals: np.ndarray) -> float | None:
    """Hertz, if the swaps waited for a refresh. Every second one was painted `_DAWDLE` late.

    Only a refresh hides that delay, so a slow renderer's steady rate is not mistaken for one.
    """
    usual = np.median(intervals)
    steady = intervals[np.abs(intervals - usual) < 0.2 * usual]
    lag = abs(np.median(intervals[::2]) - np.median(intervals[1::2]))
    locked = lag < _DAWDLE / 3 and len(steady) > 0.8 * len(intervals) and 1 / 500 < usual < 1 / 23
    return round(float(1 / steady.mean()), 3) if locked else None


class Meter(Act):
    """Shows grey for about a second. `done` also learns whether a test picture came back exact."""

    def __init__(self, screen: Screen, done: Callable[[Setup, bool], None]) -> None:
        super().__init__(screen)
        self._done, self._exact = done, None
        self._started: float | None = None
        self._swaps: list[float] = []

    def paint(self, painter: QPainter) -> None:
        if len(self._swaps) % 2:
            time.sleep(_DAWDLE)
        if len(self._swaps) > _SWAPS:
            screen, peak = self.screen, 2**self.screen.bits - 1
            noise = np.random.default_rng(0).integers(0, peak + 1, (61, 67, 3), np.uint16)
            output = Output(screen.bits)
            samples = noise if peak > 255 else noise.astype(np.uint8)
            screen.draw(painter, _CORNER, output.packed(Image(samples, peak)))

            def compare() -> None:
                found = screen.read_back()[_CORNER.y() :, _CORNER.x() :]
                self._exact = np.array_equal(found[:61, :67], noise)
                screen.clear()  # an observer may be looking

            screen.before_swap = compare

    def swapped(self) -> None:
        now, screen = time.perf_counter(), self.screen
        self._started = self._started or now
        if self._exact is None:
            self._swaps += [now] * (now - self._started > _SETTLE)
            screen.request()
            return
        measured = refresh_of(np.diff(self._swaps))
        setup = Setup(
            version=metadata.version("plenoscope"),
            renderer=screen.renderer,
            screen=monitor_name(screen.screen()),
            width=screen.pixels[0],
            height=screen.pixels[1],
            scale_factor=screen.devicePixelRatio(),
            refresh_hz=measured or screen.screen().refreshRate() or 60,
            vsync=measured is not None,
            bits_requested=BITS_REQUESTED,
            bits_granted=screen.bits,
        )
        screen.act = Act(screen)
        self._done(setup, self._exact)
