"""Runs a session on the screen: paces the swaps, and turns input into movement and votes."""

import gc
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QCursor, QInputEvent, QKeyEvent, QMouseEvent, QPainter, QWheelEvent

from ...core.errors import PlenoscopeError
from ...core.study.route import Pose, Steering
from ...core.study.session import Session
from ...render.study.survey import Survey
from .feed import Feed
from .projection import Projection
from .screen import Screen, monitor_name

_KEY = Qt.Key
_ARROWS = {
    _KEY.Key_Left: (-1, 0),
    _KEY.Key_Right: (1, 0),
    _KEY.Key_Up: (0, -1),
    _KEY.Key_Down: (0, 1),
}
_DIGIT_ROW = range(10, 19)  # key codes of 1 to 9, which a French keyboard needs Shift for
_POLL = 0.02  # seconds between looks at a trial that is still loading
_PASSIVE_LEAD = 0.04  # seconds before its swap that a view is painted, without vsync


class Runner(Projection):
    progressed = Signal()
    failed = Signal(str)  # for the operator: the message may name a stimulus

    def __init__(self, screen: Screen, survey: Survey, session: Session) -> None:
        super().__init__(screen, survey)
        self.session = session
        self._feed: Feed | None = None
        self._painted: tuple[Pose, float | None] | None = None  # until its swap
        self.is_lit = False  # whether the buttons on the screen are
        self._troubled = False
        self._pressed: int | None = None  # the button under a press
        self._dragged: QPoint | None = None
        self._event_lag = float("inf")
        self._pointer = screen.mapFromGlobal(QCursor.pos()) * screen.devicePixelRatio()
        gc.collect()
        gc.freeze()  # or a full collection would drop frames
        self.loader.want(session.ahead)

    def pause(self) -> None:
        self.session.pause()
        self._changed()

    def hidden(self) -> None:
        self.pause()

    def _changed(self) -> None:
        """The session has gone to another trial or notice."""
        self._feed = self._pressed = self._dragged = None
        self.is_lit, self._event_lag = False, float("inf")
        self._show_pointer(self._pointer)
        self.screen.not_before = 0
        self.screen.request()
        self.loader.want(self.session.ahead)
        self.progressed.emit()

    @contextmanager
    def _pausing_on_error(self) -> Iterator[None]:
        try:
            yield
        except PlenoscopeError as error:
            self._troubled = True
            self.pause()
            self.failed.emit(str(error))

    def paint(self, painter: QPainter) -> None:
        session, self._painted = self.session, None
        if not (watching := session.watching):
            self._paint_notice(painter)
            return
        if session.clock() < session.ready_at:
            return
        with self._pausing_on_error():
            self._check_screen()
            self._feed = self._feed or self.feed_for(session.trial)
            pictures, asked = self._feed.newest(watching.due) if self._feed else (None, None)
            if pictures:
                self.put_up(painter, session.trial, pictures)
                self._painted = pictures.pose, asked
                self._paint_scale(painter)

    def _check_screen(self) -> None:
        screen, setup = self.screen, self.session.setup
        now = monitor_name(screen.screen()), *screen.pixels, screen.devicePixelRatio()
        if now != (setup.screen, setup.width, setup.height, setup.scale_factor):
            raise PlenoscopeError(
                "The screen has left its monitor or changed size. Close it, and resume."
            )

    def _paint_scale(self, painter: QPainter) -> None:
        trial, text, layout = self.session.trial, self.study.text, self.layout
        _, _, question, labels = self.study.task(trial.stage)
        self.is_lit = self.session.can_vote
        waiting = text.keep_moving if trial.mode == "interactive" else text.keep_watching
        layout.write(
            painter, layout.prompt, question if self.is_lit else waiting, 1.1, not self.is_lit
        )
        layout.draw_buttons(painter, labels, "123456789"[: len(labels)], self.is_lit)

    def _paint_notice(self, painter: QPainter) -> None:
        session, text, layout = self.session, self.study.text, self.layout
        trial, notice = session.trial, session.notice
        if notice == "instructions":
            practice = text.practice if trial.phase == "training" else ""
            task = self.study.task(trial.stage)
            words = [task.instructions, getattr(text, trial.mode), text.voting, practice]
        else:
            words = [getattr(text, notice or ""), text.trouble if self._troubled else ""]
        layout.page(painter, words)
        self.is_lit = session.can_proceed
        if not session.is_over:
            layout.draw_buttons(painter, [text.go_on], ["Space"], self.is_lit)
        if session.is_over or notice == "paused":
            layout.write(painter, layout.prompt, "Operator: Ctrl+Q closes this screen", 0.8, True)

    def swapped(self) -> None:
        session, screen, now = self.session, self.screen, time.perf_counter()
        if self._painted and session.watching:
            session.swapped(*self._painted)
            if session.setup.vsync:
                screen.request()
                return
            pace = session.watching.pace
            punctual = now - screen.not_before < 0.2 * pace.period
            screen.not_before = (screen.not_before if punctual else now) + pace.beat * pace.period
            lead = max(_PASSIVE_LEAD * bool(pace.hold), 1.5 * screen.paint_seconds + 0.004)
            screen.request(screen.not_before - now - lead)
        elif session.watching or not (self.is_lit or session.is_over):
            left = session.ready_at - now
            screen.request(max(left, 0.001) if left > 0 else _POLL)

    def key(self, event: QKeyEvent) -> None:
        key = _KEY(event.key())
        if key in _ARROWS:
            self._steer(event, lambda steering: steering.step(*_ARROWS[key]))
        elif event.isAutoRepeat():
            pass  # a held key must not answer the next trial too
        elif key == _KEY.Key_Escape:
            self.screen.close() if self.session.is_over else self.pause()
        elif self.session.notice:
            if key in (_KEY.Key_Space, _KEY.Key_Return, _KEY.Key_Enter):
                self._choose(1)
        elif _KEY.Key_1.value <= event.key() <= _KEY.Key_9.value:
            self._choose(event.key() - _KEY.Key_0.value)
        elif sys.platform == "linux" and event.nativeScanCode() in _DIGIT_ROW:
            self._choose(_DIGIT_ROW.index(event.nativeScanCode()) + 1)

    def mouse(self, event: QMouseEvent, point: QPoint) -> None:
        session, left = self.session, event.button() == Qt.MouseButton.LeftButton
        count = 1 if session.notice else len(self.study.task(session.trial.stage).labels)
        button = self.layout.button_at(point, count)
        if event.type() == QEvent.Type.MouseButtonPress and left:
            self._pressed = button if self.is_lit else None
            self._dragged = None if button else point
        elif event.type() == QEvent.Type.MouseButtonRelease and left:
            if button and button == self._pressed:
                self._choose(button)
            self._pressed = self._dragged = None
        elif self._dragged is not None:
            by, height = point - self._dragged, self.places(session.trial)[0].height()
            self._dragged = point
            self._steer(event, lambda steering: steering.drag(by.x() / height, by.y() / height))
        self._show_pointer(point)

    def _show_pointer(self, point: QPoint) -> None:
        """It must not cover a picture, except to show where a drag can start."""
        session, self._pointer = self.session, point
        over = session.watching and any(p.contains(point) for p in self.places(session.trial))
        hide = over and (self._dragged is not None or session.trial.mode == "passive")
        self.screen.setCursor(Qt.CursorShape.BlankCursor if hide else Qt.CursorShape.ArrowCursor)

    def wheel(self, event: QWheelEvent) -> None:
        self._steer(event, lambda steering: steering.approach(event.angleDelta().y() / 120))

    def _steer(self, event: QInputEvent, move: Callable[[Steering], None]) -> None:
        watching = self.session.watching
        if watching and watching.steering and watching.swaps and self._feed:
            made, before = self._made_at(event), watching.steering.pose
            move(watching.steering)
            if watching.steering.pose != before:
                self._feed.ask(made)

    def _made_at(self, event: QInputEvent) -> float:
        """On our clock. The event that came quickest shows how the window system's clock runs."""
        now = time.perf_counter()
        if not (stamp := event.timestamp() / 1000):
            return now
        self._event_lag = min(self._event_lag, now - stamp)
        return stamp + self._event_lag

    def _choose(self, button: int) -> None:
        if not self.is_lit:
            return
        with self._pausing_on_error():
            if self.session.notice:
                if self._troubled:
                    self.loader.want([])  # so that what failed is tried again
                self._troubled = False
                self.session.proceed()
            elif not self.session.vote(button):
                return
            self._changed()
