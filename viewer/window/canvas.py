"""The centre of the window: shows the stage, and turns the mouse into movement."""

from collections.abc import Callable
from functools import cache

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QMouseEvent,
    QOffscreenSurface,
    QOpenGLContext,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QApplication, QVBoxLayout, QWidget

from ...core.navigation import OrbitNavigator
from ...render import context
from ...render.shots import Shot
from .stage import Stage
from .workspace import Workspace

_BUTTON = Qt.MouseButton
_CONTROL = Qt.KeyboardModifier.ControlModifier
_CLICK_SLACK = 3  # pixels that a click may wander


class _GLSurface(QOpenGLWidget):
    paint: Callable[[QPainter], None]

    def paintGL(self) -> None:
        with QPainter(self) as painter:
            self.paint(painter)


class _PlainSurface(QWidget):
    """Without a GPU. Software OpenGL would compose the whole window anew for any small change."""

    paint: Callable[[QPainter], None]

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(painter)


@cache
def _has_gpu() -> bool:
    own, surface = QOpenGLContext(), QOffscreenSurface()
    if QApplication.platformName() == "offscreen" or not own.create():
        return False
    surface.create()
    name = own.functions().glGetString(context.GL_RENDERER) if own.makeCurrent(surface) else None
    own.doneCurrent()
    return context.is_hardware(name)


class Canvas(QWidget):
    probed = Signal(str)
    boxed = Signal(object)  # the pixels that were clicked or dragged over, while selecting

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.stage = Stage(self, workspace)
        self.surface = _GLSurface() if _has_gpu() else _PlainSurface()
        self.surface.paint = self.stage.paint
        self.surface.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.surface)
        self.setMinimumSize(320, 240)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._workspace = workspace
        self._pointer: QPointF | None = None
        self._pressed: QPointF | None = None  # until the press turns into a drag
        self._wiping = False
        self._revealed: object = None
        workspace.frames.arrived.connect(self._show_shot)
        workspace.changed.connect(self._measure)
        workspace.began.connect(self.fit)
        self.stage.slices.arrived.connect(self.surface.update)

    def fit(self) -> None:
        self.stage.magnifier.fit()
        self._measure()

    def zoom_to(self, zoom: float, point: QPointF | None = None) -> None:
        if shot := self._workspace.shot:
            pane = self.stage.pane_at(point) if point else self.stage.panes()[-1]
            about = point or pane.area.center()
            self.stage.magnifier.zoom_about(
                about, zoom, pane.area, shot.size, self.devicePixelRatioF()
            )
            self._measure()

    def zoom_by(self, factor: float, point: QPointF | None = None) -> None:
        self.zoom_to(self._workspace.room * factor, point)

    def _measure(self) -> None:
        """Tell the workspace how much room the picture has, and repaint."""
        workspace, pane, ratio = self._workspace, self.stage.panes()[-1], self.devicePixelRatioF()
        viewport = max(16, int(pane.area.width() * ratio)), max(16, int(pane.area.height() * ratio))
        if shot := workspace.shot:
            workspace.room = self.stage.picture(pane, shot).width() * ratio / shot.size[0]
        if viewport != workspace.viewport:
            workspace.viewport = viewport
            if isinstance(workspace.navigator, OrbitNavigator) and workspace.navigator.view is None:
                workspace.redraw(moving=shot is not None)
        self.surface.update()

    def _show_shot(self) -> None:
        shot = self._workspace.shot
        if shot and shot.box and (shot.request.view, shot.box) != self._revealed:
            self._revealed = shot.request.view, shot.box
            self.stage.reveal(shot)
        self._measure()
        self._probe()

    def _probe(self) -> None:
        pixel = self.stage.pixel_at(self._pointer) if self._pointer is not None else None
        shot = self._workspace.shot
        exact = shot and pixel and not shot.request.draft
        self.probed.emit(_describe(shot, *map(int, pixel)) if shot and pixel and exact else "")

    def _on_divider(self, point: QPointF) -> bool:
        divider = self.stage.panes()[-1].visible.x()
        return self._workspace.settings.layout == "wipe" and abs(point.x() - divider) < 12

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._measure()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self._probe()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pointer = self._pressed = event.position()
        self._wiping = event.button() == _BUTTON.LeftButton and self._on_divider(event.position())
        selecting = self._workspace.settings.selecting and event.button() == _BUTTON.LeftButton
        if selecting and not (self._wiping or event.modifiers() & _CONTROL):
            self.stage.band = QRectF(event.position(), event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, before, shot = event.position(), self._pointer, self._workspace.shot
        if event.buttons() != _BUTTON.NoButton and before is not None:
            if (
                self._pressed is not None
                and (point - self._pressed).manhattanLength() <= _CLICK_SLACK
            ):
                return
            self._pointer, self._pressed = point, None
            self._drag(event, point - before)
            return
        self._pointer = point
        self.setCursor(
            Qt.CursorShape.SplitHCursor if self._on_divider(point) else Qt.CursorShape.CrossCursor
        )
        if shot and (pixel := self.stage.pixel_at(point)):
            self.stage.slices.aim(pixel[0] / shot.size[0], pixel[1] / shot.size[1])
        self._probe()

    def _drag(self, event: QMouseEvent, by: QPointF) -> None:
        workspace, pane = self._workspace, self.stage.panes()[-1]
        navigator, shot, buttons = workspace.navigator, workspace.shot, event.buttons()
        if not navigator:
            return
        height = self.stage.picture(pane, shot).height() if shot else self.height()
        if self.stage.band is not None:
            self.stage.band.setBottomRight(event.position())
            self.surface.update()
            return
        if self._wiping:
            self.stage.wipe = min(max(event.position().x() / pane.area.width(), 0), 1)
        elif isinstance(navigator, OrbitNavigator) and buttons == _BUTTON.RightButton:
            navigator.pan(by.x() / height, by.y() / height)
        elif isinstance(navigator, OrbitNavigator) and event.modifiers() & _CONTROL:
            navigator.look(by.x() / height, by.y() / height)
        elif navigator.is_free and buttons == _BUTTON.LeftButton:
            navigator.drag(by.x() / self.height(), by.y() / self.height())
        elif shot:
            self.stage.magnifier.slide(by, self.stage.picture(pane, shot))
            self.surface.update()
            return
        self.surface.update() if self._wiping else workspace.navigated()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked = self._pressed is not None and event.button() == _BUTTON.LeftButton
        if self.stage.band is not None:
            if box := self.stage.take_band():
                self.boxed.emit(box)
            self.surface.update()
        elif clicked and not self._wiping and (pixel := self.stage.pixel_at(event.position())):
            self._workspace.focus_at(*pixel)
        self._pressed, self._wiping = None, False

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        navigator, shot = self._workspace.navigator, self._workspace.shot
        pixel, frame = self.stage.pixel_at(event.position()), shot.frame if shot else None
        if not (isinstance(navigator, OrbitNavigator) and pixel and shot and shot.request.camera):
            return
        if frame and frame.depth is not None:
            x, y = (np.multiply(pixel, frame.size) / shot.size).astype(int)
            if frame.depth[y, x] > 0:
                navigator.centre_on(shot.request.camera.unproject(*pixel, float(frame.depth[y, x])))
                self._workspace.navigated()

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches, navigator = event.angleDelta().y() / 120, self._workspace.navigator
        if isinstance(navigator, OrbitNavigator) and not event.modifiers() & _CONTROL:
            navigator.zoom(1.12**notches)
            self._workspace.navigated()
        else:
            self.zoom_by(2 ** (notches / 4), event.position())


def _describe(shot: Shot, x: int, y: int) -> str:
    """The pixel probe: samples at their own bit depth."""
    parts = [f"x {x}  y {y}"]
    for name, image in (("test", shot.test), ("reference", shot.reference)):
        if image:
            parts.append(
                "{} {} {} {}".format(name if shot.reference else "RGB", *image.samples[y, x])
            )
    distortion = np.nan if shot.distortion is None else float(shot.distortion[y, x])
    if (metric := shot.heat) and not np.isnan(distortion):
        exact = metric.scale.unbounded and distortion == 0
        value = (
            "no error" if exact else metric.scale.format(metric.scale.from_distortion(distortion))
        )
        parts.append(f"{metric.map} {value}")
    if shot.counts is not None:
        parts.append(f"{shot.counts[y, x]:.0f} Gaussians")
    if shot.frame and shot.frame.depth is not None and shot.frame.depth[y, x] > 0:
        parts.append(f"depth {shot.frame.depth[y, x]:.4g}")
    return "  ·  ".join(parts)
