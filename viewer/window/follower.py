"""Notices when a trainer has written newer splats than those that are open."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from ...core.files import stamp_of
from ...core.formats.splats import SUFFIXES
from ...core.splats import Splats
from .workers import Worker

Stamps = dict[Path, tuple[int, ...]]

_POLL_MS = 1000  # polling, since file systems of clusters and containers send no notices
_WRITTEN = 3  # where a stamp has the time of that


class Follower(QObject):
    outdated = Signal()

    def __init__(self, may_ask: Callable[[], bool]) -> None:
        super().__init__()
        self._may_ask = may_ask
        self._worker = Worker("follow", lambda message: None)
        self._scenes: Sequence[Splats] = ()
        self._known: Stamps | None = None  # as they were before the last opening
        self._seen: Stamps | None = None
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)

    def watch(self, scenes: Sequence[Splats], afresh: bool) -> None:
        self._worker.drop()
        self._scenes = scenes
        if afresh:
            self._known = self._seen = None
            self._look()
        self._timer.start() if scenes else self._timer.stop()

    def remind(self) -> None:
        """The last notice was not acted on."""
        self._known = {}

    def close(self) -> None:
        self._timer.stop()
        self._worker.close()

    def _poll(self) -> None:
        if self._may_ask() and not self._worker.is_busy:
            self._look()

    def _look(self) -> None:
        scenes = self._scenes
        self._worker.submit(lambda job: job.post(self._compare, *_stamps(scenes)))

    def _compare(self, now: Stamps, older: Stamps) -> None:
        if self._known is None:
            self._known = older
        steady, self._seen = now == self._seen, now  # or else a file is still being written
        if steady and now != self._known and self._may_ask():
            self._known = now
            self.outdated.emit()


def _stamps(scenes: Sequence[Splats]) -> tuple[Stamps, Stamps]:
    """Of all their splat files; and of those no newer than what was read."""
    now, older = {}, {}
    for scene in scenes:
        others = (file for file in scene.path.rglob("[!.]*") if file.suffix.lower() in SUFFIXES)
        stamps = {file: stamp for file in (*scene.files, *others) if (stamp := stamp_of(file))}
        read = max((stamps[file][_WRITTEN] for file in scene.files if file in stamps), default=0)
        now |= stamps
        older |= {file: stamp for file, stamp in stamps.items() if stamp[_WRITTEN] <= read}
    return now, older
