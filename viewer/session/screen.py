"""The full screen that stimuli appear on: one picture pixel on one device pixel, and timed swaps.

Everything here is in device pixels, whatever the desktop's scaling.
"""

import ctypes
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QCoreApplication, QEvent, QObject, QPoint, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QExposeEvent,
    QFocusEvent,
    QGuiApplication,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QOpenGLContext,
    QPainter,
    QScreen,
    QSurfaceFormat,
    QWheelEvent,
)
from PySide6.QtOpenGL import QOpenGLPaintDevice, QOpenGLWindow

from ...core.errors import PlenoscopeError
from ...core.image import Image
from ...render.study.reels import Correction, Output

BITS_REQUESTED = 10

_GL_DITHER, _GL_RED_BITS, _GL_RGBA, _GL_COLOR_BUFFER_BIT = 0x0BD0, 0x0D52, 0x1908, 0x4000
_GL_RENDERER = 0x1F01
_GL_TYPES = {8: 0x1401, 10: 0x8368}  # UNSIGNED_BYTE, UNSIGNED_INT_2_10_10_10_REV
_FORMATS = {8: QImage.Format.Format_RGBX8888, 10: QImage.Format.Format_BGR30}


class Act(QObject):
    """What has the screen for a while. It gets the input, and paints when it has asked to."""

    def __init__(self, screen: Screen) -> None:
        super().__init__()
        self.screen = screen

    def paint(self, painter: QPainter) -> None: ...

    def swapped(self) -> None: ...

    def key(self, event: QKeyEvent) -> None: ...

    def mouse(self, event: QMouseEvent, point: QPoint) -> None: ...

    def wheel(self, event: QWheelEvent) -> None: ...

    def hidden(self) -> None: ...


class Screen(QOpenGLWindow):
    """Qt swaps in its event loop, so other threads have the GIL during the wait for a refresh."""

    closed = Signal()

    def __init__(
        self, monitor: QScreen, correct: Correction | None = None, surround: float = 0.5
    ) -> None:
        if not QOpenGLContext().create():
            raise PlenoscopeError("This display has no OpenGL, which a study's screen needs.")
        super().__init__()
        layout = QSurfaceFormat()
        layout.setRedBufferSize(BITS_REQUESTED)
        layout.setGreenBufferSize(BITS_REQUESTED)
        layout.setBlueBufferSize(BITS_REQUESTED)
        layout.setSwapInterval(1)
        self.setFormat(layout)
        self.setTitle("Plenoscope")
        self.monitor, self.correct, self.surround = monitor, correct, surround
        self.bits, self.renderer = 8, ""  # known once it has been painted
        self.act: Act = Act(self)
        self.not_before = 0.0  # on perf_counter; stands in for vsync where there is none
        self.paint_seconds = 0.0
        self.before_swap: Callable[[], Any] | None = None  # called once, with the frame complete
        self._images: dict[int, tuple[np.ndarray, QImage]] = {}
        self._drawn: set[int] = set()
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self.request)
        self.frameSwapped.connect(self._swapped)

    @property
    def pixels(self) -> tuple[int, int]:
        size = self.size() * self.devicePixelRatio()
        return size.width(), size.height()

    @property
    def output(self) -> Output:
        return Output(self.bits, self.correct)

    def play(self, act: Act) -> None:
        self.act, self.not_before = act, 0
        if not self.isVisible():
            self.setScreen(self.monitor)
            self.setGeometry(self.monitor.geometry())
            self.showFullScreen()
            self.requestActivate()
        self.request()

    def request(self, seconds: float = 0) -> None:
        """Paint and swap, now or a little later."""
        if seconds >= 0.001:
            self._timer.start(int(1000 * seconds))
            return
        self._timer.stop()
        self.update()  # which alone would wait some milliseconds
        QCoreApplication.postEvent(self, QEvent(QEvent.Type.UpdateRequest))

    def close_soon(self) -> None:
        """For use during a paint or a swap, which the window must outlive."""
        QTimer.singleShot(0, self, self.close)

    def draw(self, painter: QPainter, corner: QPoint, packed: np.ndarray) -> None:
        """(H, W) pixels from `output`. Those of the last frame are not uploaded again."""
        if id(packed) not in self._images:
            height, width = packed.shape
            image = QImage(packed.data, width, height, _FORMATS[self.bits])
            self._images[id(packed)] = packed, image
        self._drawn.add(id(packed))
        painter.drawImage(corner, self._images[id(packed)][1])

    def clear(self) -> None:
        """To the surround's grey; for a paint, or `before_swap`."""
        gl, (red, green, blue) = self.context().functions(), self._grey
        gl.glDisable(_GL_DITHER)
        gl.glClearColor(red, green, blue, 1)
        gl.glClear(_GL_COLOR_BUFFER_BIT)

    def read_back(self) -> np.ndarray:
        """(H, W, 3) levels of the frame that is about to be swapped; for `before_swap`."""
        width, height = self.pixels
        packed = np.empty((height, width), np.uint32)
        self._read(0, 0, width, height, _GL_RGBA, _GL_TYPES[self.bits], packed.ctypes.data)
        return packed[::-1, :, None] >> self.bits * np.arange(3, dtype="u4") & 2**self.bits - 1

    def initializeGL(self) -> None:
        context = self.context()
        gl = context.functions()
        self.bits = 10 if np.ravel(gl.glGetIntegerv(_GL_RED_BITS))[0] >= 10 else 8
        self.renderer = gl.glGetString(_GL_RENDERER)
        # Through ctypes, since Qt's bindings would keep the GIL while these wait.
        self._finish = ctypes.CFUNCTYPE(None)(context.getProcAddress(b"glFinish"))
        reader = ctypes.CFUNCTYPE(None, *[ctypes.c_int] * 6, ctypes.c_void_p)
        self._read = reader(context.getProcAddress(b"glReadPixels"))
        grey = Image(np.full((1, 1, 3), round(self.surround * 255), np.uint8), 255)
        self._grey = self.output.levels(grey).to_float().ravel().tolist()

    def paintGL(self) -> None:
        started = time.perf_counter()
        self.clear()
        device, self._drawn = QOpenGLPaintDevice(QSize(*self.pixels)), set()
        with QPainter(device) as painter:
            self.act.paint(painter)
        self._images = {key: self._images[key] for key in self._drawn}
        self._finish()
        self.paint_seconds = time.perf_counter() - started
        if hook := self.before_swap:
            self.before_swap = None
            hook()
        time.sleep(max(0, self.not_before - time.perf_counter()))

    def _swapped(self) -> None:
        self._finish()  # a driver may only have queued the swap
        self.act.swapped()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Q and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.close()
        else:
            self.act.key(event)

    def _mouse(self, event: QMouseEvent) -> None:
        self.act.mouse(event, (event.position() * self.devicePixelRatio()).toPoint())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._mouse(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._mouse(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._mouse(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.act.wheel(event)

    def exposeEvent(self, event: QExposeEvent) -> None:
        super().exposeEvent(event)
        if not self.isExposed():
            self.act.hidden()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        QTimer.singleShot(0, self, self._check_cover)  # by then the new window is known

    def _check_cover(self) -> None:
        """A window that takes the focus on this monitor lies over the pictures."""
        other = QGuiApplication.focusWindow()
        alone = len(QGuiApplication.screens()) == 1
        if other is not self and (alone or (other and other.screen() is self.screen())):
            self.act.hidden()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._timer.stop()
        self.act, self._images = Act(self), {}
        self.closed.emit()


def monitor_name(monitor: QScreen) -> str:
    return " ".join(filter(None, (monitor.manufacturer(), monitor.model(), monitor.name())))
