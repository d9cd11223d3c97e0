"""Drives a real window as a user would."""

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from plenoscope.core.metrics import METRICS
from plenoscope.render import Engine
from plenoscope.render.scoring import Options
from plenoscope.viewer.window import app
from plenoscope.viewer.window.settings import Settings
from plenoscope.viewer.window.sources import Sources
from plenoscope.viewer.window.workspace import window_scorer

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLAIN = Qt.KeyboardModifier.NoModifier


def to_array(picture):
    """(H, W, 3) uint8 from a QImage."""
    picture = picture.convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(picture.constBits()).reshape(picture.height(), -1, 4)[..., :3]


class Driver:
    def __init__(self, qtbot, tests, reference=None, metric="ssim", memory=None):
        sources, engine = Sources(tuple(tests), reference), Engine("cpu")
        comparison, settings = sources.open(), Settings(METRICS[metric], layer="heatmap")
        scorer = window_scorer(comparison, engine, Options()) if comparison else None
        self.window = app.open_window(sources, scorer, engine, settings, memory=memory)
        self.workspace, self.canvas, self.qtbot = self.window.workspace, self.window.canvas, qtbot
        qtbot.addWidget(self.window)
        with qtbot.waitActive(self.window):
            self.window.activateWindow()
        self.settle()

    @property
    def shot(self):
        return self.workspace.shot

    def settle(self):
        self.qtbot.waitUntil(lambda: not self.window.is_busy, timeout=120_000)
        return self.shot

    def keys(self, *keys):
        for key in keys:
            QTest.keySequence(self.canvas, key)
        return self.settle()

    def click(self, widget, point):
        QTest.mouseClick(widget, LEFT, PLAIN, QPointF(point).toPoint())
        return self.settle()

    def drag(self, x, y, button=LEFT, start=None):
        start = start or self.canvas.rect().center() + QPoint(40, 0)
        QTest.mousePress(self.canvas, button, PLAIN, start)
        for share in (0.5, 1):
            QTest.mouseMove(self.canvas, start + QPoint(x, y) * share)
        QTest.mouseRelease(self.canvas, button, PLAIN, start + QPoint(x, y))
        return self.settle()

    def wheel(self, notches):
        point, turn = QPointF(self.canvas.rect().center()), QPoint(0, 120 * notches)
        rest = Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase, False
        QApplication.sendEvent(self.canvas, QWheelEvent(point, point, QPoint(), turn, *rest))
        return self.settle()

    def place(self, pane=-1):
        """The picture's rectangle in the canvas."""
        return self.canvas.stage.picture(self.canvas.stage.panes()[pane], self.shot)

    def on_screen(self, pane=-1):
        """The picture's pixels, as they are painted."""
        x, y, width, height = self.place(pane).toRect().getRect()
        surface = self.canvas.surface
        is_gl = hasattr(surface, "grabFramebuffer")
        return to_array(surface.grabFramebuffer() if is_gl else surface.grab().toImage())[
            y : y + height, x : x + width
        ]
