"""The trial state machine. Real and simulated observers drive the same one."""

import time
from collections.abc import Callable
from typing import Literal

from .methods import REFERENCE
from .records import Setup, Trial, Vote
from .route import Pose
from .schedule import Schedule
from .store import SessionFile, utc_now
from .watching import Pace, Watching

# The pages between trials. The last two end a run.
Notice = Literal["instructions", "practice_over", "rest", "paused", "sitting_over", "finished"]

_DOUBLE_CLICK = 0.25  # seconds that a page stays at least, so that none is clicked away unread


class Session:
    """One run of a session, from its first unanswered trial.

    While there is a `notice`, the observer reads it and calls `proceed`. Otherwise the screen is
    grey until `ready_at`, and then draws `watching.due` and reports each swap, until a `vote`.
    """

    def __init__(
        self, file: SessionFile, setup: Setup, clock: Callable[[], float] = time.perf_counter
    ) -> None:
        self.file, self.study, self.setup, self.clock = file, file.header.study, setup, clock
        self._schedule = Schedule.of(file.header)
        self.watching: Watching | None = None  # unless there is a notice
        self.ready_at = clock()  # when the grey, or the shortest break, is over
        self._restarts = 0
        self._notices: list[Notice] = ["finished" if file.is_finished else "instructions"]
        if not file.is_finished:
            file.add_run(setup)

    @property
    def notice(self) -> Notice | None:
        return self._notices[0] if self._notices else None

    @property
    def is_over(self) -> bool:
        return self.notice in ("sitting_over", "finished")

    @property
    def trial(self) -> Trial:
        """The one to be answered next; the last, once all are."""
        return self.file.trials[min(len(self.file.votes), len(self.file.trials) - 1)]

    @property
    def ahead(self) -> list[Trial]:
        """The trials to have loaded: this one and the next."""
        done = len(self.file.votes)
        return [] if self.is_over else self.file.trials[done : done + 2]

    @property
    def can_proceed(self) -> bool:
        return bool(self.notice) and not self.is_over and self.clock() >= self.ready_at

    def proceed(self) -> None:
        if self.can_proceed:
            self._notices.pop(0)
            self._begin()

    def pause(self) -> None:
        """The trial will start again, so that every vote follows one unbroken showing."""
        if self.watching:
            self._restarts += bool(self.watching.swaps)
            self._notices = ["paused"]
            self._begin()

    def swapped(self, pose: Pose, asked: float | None = None) -> None:
        """The current trial's pictures have just reached the screen."""
        assert self.watching
        self.watching.swapped(self.clock(), pose, asked)

    @property
    def can_vote(self) -> bool:
        return bool(
            self.watching and self.watching.has_seen_enough(self.clock(), self.study.timing)
        )

    def vote(self, button: int) -> bool:
        """Buttons count from 1, at the left. True once the vote is on the disk.

        If it cannot be written, the error is raised and nothing has changed.
        """
        trial, watching, now = self.trial, self.watching, self.clock()
        buttons = len(self.study.task(trial.stage).labels)
        if not (watching and self.can_vote and 1 <= button <= buttons):
            return False
        stimulus, score = _meaning(trial, button, buttons)
        vote = Vote(
            trial.number,
            len(self.file.runs),
            utc_now(),
            button,
            stimulus,
            self.file.header.catalogue[trial.scene].hashes[stimulus],
            score,
            round(now - watching.swaps[0], 5),
            round(max(0, watching.swaps[0] - self.ready_at), 5),
            self._restarts,
            round(watching.movement, 4),
            watching.pace.hold,
            watching.pace.beat,
            *watching.faults(now),
        )
        trials = self._schedule.advanced(self.file.trials, [*self.file.votes, vote])
        self.file.add_vote(vote, watching.intervals, watching.seen, trials)
        self._restarts = 0
        self._notices = ["finished"] if self.file.is_finished else _between(trial, self.trial)
        self._begin(now)
        return True

    def _begin(self, now: float | None = None) -> None:
        """Enter the first notice or, with none left, the grey before the trial."""
        self.ready_at, self.watching = self.clock() if now is None else now, None
        if self.notice == "rest":
            self.ready_at += self.study.plan.break_seconds
        elif self.notice:
            self.ready_at += _DOUBLE_CLICK
        else:
            self.ready_at += self.study.timing.grey
            trial, setup = self.trial, self.setup
            route = self.file.header.catalogue[trial.scene].routes[trial.mode]
            self.watching = Watching(
                route, Pace.of(route, trial.mode, setup.refresh_hz, setup.vsync)
            )


def _meaning(trial: Trial, button: int, buttons: int) -> tuple[str, int | None]:
    """The stimulus that a button speaks of, and its score."""
    if trial.task == "pc":
        return trial.shown[button - 1], None
    if trial.task != "dscs":
        return trial.rated, button
    right_over_left = button - (buttons + 1) // 2
    return trial.rated, right_over_left if trial.left == REFERENCE else -right_over_left


def _between(done: Trial, coming: Trial) -> list[Notice]:
    if coming.sitting != done.sitting:
        return ["sitting_over"]
    notices: list[Notice] = ["rest"] if coming.rest else []
    if (coming.mode, coming.stage) != (done.mode, done.stage):
        notices.append("instructions")
    elif done.phase == "training" and coming.phase != "training":
        notices.append("practice_over")
    return notices
