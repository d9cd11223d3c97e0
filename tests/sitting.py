"""Drives the operator's window and the observer's screen as people would."""

import time

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QPointF, Qt, QTimer
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from plenoscope.render import Engine
from plenoscope.viewer.session.operator import OperatorWindow

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def wait(until, seconds=60):
    """In Qt's own loop, which leaves the GIL to other threads as the program's does."""
    loop, timer, end = QEventLoop(), QTimer(interval=5), time.monotonic() + seconds
    timer.timeout.connect(lambda: (until() or time.monotonic() > end) and loop.quit())
    timer.start()
    loop.exec()
    timer.stop()
    assert until()


def sleep(seconds):
    end = time.monotonic() + seconds
    wait(lambda: time.monotonic() > end, seconds + 1)


def desktop(bits=8):
    """(H, W, 3) levels, as the X server holds them."""
    grabbed = QApplication.primaryScreen().grabWindow(0).toImage()
    layout = QImage.Format.Format_RGBX8888 if bits == 8 else QImage.Format.Format_BGR30
    image = grabbed.convertToFormat(layout)
    packed = np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), -1, 1)
    return (packed >> bits * np.arange(3, dtype="u4")) & (2**bits - 1)


class Lab:
    def __init__(self, file, profile=None):
        self.window = OperatorWindow(file, Engine("cpu"), profile=profile)
        self.window.show()
        wait(lambda: not self.window.panel.is_busy, 900)

    @property
    def findings(self):
        return "\n".join(f"{level}: {text}" for level, text in self.window.panel.findings)

    def fill_in(self, observer="01", lab="north"):
        form = self.window.form
        for line, text in (form.code, observer), (form.lab, lab):
            line.clear()
            QTest.keyClicks(line, text)
        (form.same if form.same.isVisible() else form.consent).click()

    def start(self, **who):
        self.fill_in(**who)
        QTest.mouseClick(self.window.start, LEFT)
        wait(lambda: self.window.runner)
        self.runner = self.window.runner
        self.screen, self.session = self.runner.screen, self.runner.session

    def key(self, key, repeat=False):
        for kind in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
            QApplication.sendEvent(self.screen, QKeyEvent(kind, key, PLAIN, autorep=repeat))

    def mouse(self, kind, point):
        """At a point in device pixels."""
        place = QPointF(point) / self.screen.devicePixelRatio()
        button = Qt.MouseButton.NoButton if kind == QEvent.Type.MouseMove else LEFT
        QApplication.sendEvent(self.screen, QMouseEvent(kind, place, place, button, LEFT, PLAIN))

    def button(self, number):
        count = len(self.session.study.task(self.session.trial.stage).labels)
        return self.runner.layout.buttons(count)[number - 1].center()

    def click(self, number):
        point = self.button(number)
        self.mouse(QEvent.Type.MouseButtonPress, point)
        self.mouse(QEvent.Type.MouseButtonRelease, point)

    def drag(self, right, down):
        """In picture heights."""
        place = self.runner.places(self.session.trial)[0]
        self.mouse(QEvent.Type.MouseButtonPress, place.center())
        end = QPointF(place.center()) + place.height() * QPointF(right, down)
        self.mouse(QEvent.Type.MouseMove, end)
        self.mouse(QEvent.Type.MouseButtonRelease, end)

    def reach_trial(self):
        """Past any pages, until pictures are up. False if the run is over."""
        while (notice := self.session.notice) and not self.session.is_over:
            wait(lambda: self.runner.is_lit)
            self.key(Qt.Key.Key_Space)
            assert self.session.notice != notice
        wait(lambda: self.session.is_over or self.session.watching.swaps)
        return not self.session.is_over

    def look(self):
        """Until the buttons light up."""
        if self.session.trial.mode == "interactive":
            self.drag(0.4, -0.3)
        wait(lambda: self.runner.is_lit)

    def close(self):
        self.window.close()
