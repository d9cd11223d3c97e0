"""Keeps the picture up with the camera: drafts while it moves, the exact shot once it rests."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, QTimer, Signal

from ...core.metrics import Score
from ...core.metrics.apart import Terms
from ...render.shots import Photographer, Request, Shot
from .workers import Job, Worker

_REST_MS = 120
# The times that a draft's resolution is adjusted towards. Splats gain less from fewer pixels.
_FIELD_SECONDS, _SPLAT_SECONDS = 0.012, 0.025
_LEAST_SHARE = 0.3
_LEAST_SIDE = 96  # pixels


class Frames(QObject):
    arrived = Signal()
    urgent = Signal(bool)  # true while the user is waiting for a picture

    def __init__(self, on_error: Callable[[str], None]) -> None:
        super().__init__()
        self.shot: Shot | None = None
        self._on_error = on_error
        # Two threads, so that a slow exact shot never delays the next move.
        self._drafts, self._exact = Worker("draft", self._fail), Worker("exact", self._fail)
        self._slow = Worker("measure", self._fail_measuring)
        self._measuring: Request | None = None
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._settle)
        self._wanted: tuple[Photographer, Request] | None = None
        self._serial = self._shown_serial = 0
        self._share = 0.6

    @property
    def is_busy(self) -> bool:
        return self._rest.isActive() or self.is_drawing or self._slow.is_busy

    @property
    def is_drawing(self) -> bool:
        return self._drafts.is_busy or self._exact.is_busy

    def want(self, photographer: Photographer, request: Request, moving: bool, room: float) -> None:
        """`room` is the screen pixels that one of the camera's pixels takes."""
        self._wanted = photographer, request
        self.urgent.emit(True)
        if self._measuring and not self._measuring.measures_as(request):
            self._drop_measuring()
        if not moving or request.is_stored or not request.camera:
            self._settle()
            return
        self._exact.drop()
        share = min(1, max(min(self._share, room), _LEAST_SIDE / min(request.camera.size)))
        self._shoot(self._drafts, photographer, replace(request, draft=share))
        self._rest.start()

    def clear(self, keep_shot: bool) -> None:
        self._rest.stop()
        self._drafts.drop()
        self._exact.drop()
        self._drop_measuring()
        self.shot, self._wanted = self.shot if keep_shot else None, None
        self.urgent.emit(False)
        self.arrived.emit()

    def stop_measuring(self, reason: str) -> None:
        """This viewpoint goes without its slow score."""
        if self._measuring and self._wanted:
            self._wanted[0].settle(self._measuring, Score.empty(reason))
            self._drop_measuring()
            self._settle()

    def close(self) -> None:
        self._rest.stop()
        self._slow.close()
        self._drafts.close()
        self._exact.close()

    def _settle(self) -> None:
        self._rest.stop()
        if self._wanted:
            self._shoot(self._exact, *self._wanted)

    def _shoot(self, worker: Worker, photographer: Photographer, request: Request) -> None:
        serial = self._serial = self._serial + 1

        def work(job: Job) -> None:
            job.post(self._show, serial, photographer.shoot(request))

        worker.submit(work)

    def _show(self, serial: int, shot: Shot) -> None:
        if share := shot.request.draft:
            # Gently, since one slow frame is more often a decode than a trend.
            is_field = self._wanted and self._wanted[0].scorer.comparison.field is not None
            aim = _FIELD_SECONDS if is_field else _SPLAT_SECONDS
            change = min(max((aim / shot.seconds) ** 0.25, 0.9), 1.05)
            self._share = min(max(share * change, _LEAST_SHARE), 1)
        elif serial == self._serial:
            if shot.is_pending and self._wanted and not self._measuring:
                self._measure(self._wanted[0], shot)
            self.urgent.emit(bool(self._measuring))
        if serial > self._shown_serial:
            self._shown_serial, self.shot = serial, shot
            self.arrived.emit()

    def _measure(self, photographer: Photographer, shot: Shot) -> None:
        def work(job: Job) -> None:
            photographer.measure(shot, Terms(urgent=True, dropped=job.dropped.is_set))
            job.post(self._measured)

        self._measuring = shot.request
        self._slow.submit(work)

    def _measured(self) -> None:
        self._measuring = None
        self._settle()

    def _drop_measuring(self) -> None:
        self._measuring = None
        self._slow.drop()

    def _fail_measuring(self, message: str) -> None:
        self.stop_measuring("failed")
        self._on_error(message)

    def _fail(self, message: str) -> None:
        self.shot = None  # it shows another viewpoint than the one asked for
        self.urgent.emit(False)
        self.arrived.emit()
        self._on_error(message)
