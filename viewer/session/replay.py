"""Shows what an observer saw, pose by pose at the logged times, with the names and the vote."""

import bisect
import time

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QPainter

from ...core.errors import PlenoscopeError
from ...core.study.route import Pose
from ...core.study.store import SessionFile
from ...render.study.survey import Survey
from .feed import Feed
from .projection import Projection
from .screen import Screen

_FRAME = 0.01  # seconds
_LINGER = 1.0  # seconds on a trial's last pose


class Replay(Projection):
    def __init__(self, screen: Screen, survey: Survey, file: SessionFile, trial: int) -> None:
        super().__init__(screen, survey)
        self.error = ""
        self._file, self._logs = file, file.logs()
        self._playing = True
        self._go_to(trial)

    def _go_to(self, number: int) -> None:
        self.number = min(max(number, 1), len(self._file.votes))
        self.position = 0.0  # seconds into the trial
        self._feed: Feed | None = None
        self._last: float | None = None

    def paint(self, painter: QPainter) -> None:
        trial, vote = self._file.trials[self.number - 1], self._file.votes[self.number - 1]
        poses, layout = self._logs[self.number][1], self.layout
        seen = poses[bisect.bisect(poses, self.position, key=lambda seen: seen.time) - 1]
        self.loader.want(self._file.trials[self.number - 1 : len(self._file.votes)][:2])
        try:
            self._feed = self._feed or self.feed_for(trial)
            pictures = self._feed.newest(Pose(*seen[2:]))[0] if self._feed else None
            if not pictures:
                layout.page(painter, ["Loading…"])
                return
            self.put_up(painter, trial, pictures)
        except PlenoscopeError as error:
            self.error = str(error)
            return
        now = time.perf_counter()
        self.position += (now - (self._last or now)) * self._playing
        self._last = now
        label = self.study.task(trial.stage).labels[vote.button - 1]
        meaning = "was chosen" if vote.score is None else f"scores {vote.score}"
        observer = self._file.header.intake.observer
        lines = (
            f"{observer}, trial {trial.number} of {len(self._file.votes)}, "
            f"{trial.mode}, {trial.phase}  ·  "
            f"{trial.scene}: {' | '.join(trial.shown)}  ·  "
            f"{min(self.position, vote.seconds):.1f} of {vote.seconds:.1f} s",
            f"“{label}”: {vote.stimulus} {meaning}  ·  {vote.dropped} frames dropped",
            "Left and Right change the trial, Space holds it, and Esc closes",
        )
        for i, line in enumerate(lines):
            layout.write(painter, layout.prompt.translated(0, 2 * i * layout.unit), line, 1, i == 2)

    def swapped(self) -> None:
        votes = self._file.votes
        if self.error:
            self.screen.close_soon()
            return
        if self.position > votes[self.number - 1].seconds + _LINGER and self.number < len(votes):
            self._go_to(self.number + 1)
        self.screen.request(_FRAME)

    def key(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._go_to(self.number + (1 if event.key() == Qt.Key.Key_Right else -1))
        elif event.key() == Qt.Key.Key_Space:
            self._playing = not self._playing
        elif event.key() == Qt.Key.Key_Escape:
            self.screen.close()
