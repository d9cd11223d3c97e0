"""How long jobs say how far they are."""

import bisect
import time
from collections.abc import Callable

Progress = Callable[[str, int, int], None]  # what is being done, how much is done, of how much
NEWS = " · "  # in what is being done, comes before a part that changes as it goes


def no_progress(stage: str, done: int, total: int) -> None:
    pass


class Pace:
    """The time that remains, judged by the later half of the time so far.

    That forgets a slow start, and the leap that cached work makes.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._marks: list[tuple[float, int]] = []  # seconds, and how much was done by then
        self._job = "", 0

    def remaining(self, stage: str, done: int, total: int) -> str:
        """In words; empty until there is something to go by."""
        if (stage, total) != self._job or (self._marks and done < self._marks[-1][1]):
            self._job, self._marks = (stage, total), []
        self._marks.append((now := self._clock(), done))
        middle = bisect.bisect(self._marks, ((self._marks[0][0] + now) / 2, total))
        then, before = self._marks[middle - 1]
        if done <= before or now - then < 0.5:
            return ""
        seconds = (total - done) * (now - then) / (done - before)
        if seconds < 90:
            return f"{seconds:.0f} s left"
        return f"{seconds / 60:.0f} min left" if seconds < 5400 else f"{seconds / 3600:.1f} h left"
