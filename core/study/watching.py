"""One showing of a trial: which pose is due, and a log of what reached the screen when."""

import itertools
import math
from typing import NamedTuple, Self

from .methods import Mode
from .records import Seen
from .route import Pose, Route, Steering
from .settings import Timing

_TOLERANCE = 0.2  # of a refresh; an interval that runs over by more has dropped a frame
_SOFT_BEAT = 2  # refreshes between the swaps of an interactive trial without vsync
_LONGEST_BEAT = 12  # refreshes; the buttons must light up on time, however slow the path


class Pace(NamedTuple):
    period: float  # seconds a refresh
    hold: int  # refreshes a view; 0 in interactive mode
    beat: int  # refreshes from swap to swap

    @classmethod
    def of(cls, route: Route, mode: Mode, refresh_hz: float, vsync: bool) -> Self:
        """With vsync every refresh has its swap. Without, a timer paces fewer swaps."""
        # The rate is rounded first, or 74.99 and 75.01 Hz would play at different speeds.
        hold = max(1, round(round(refresh_hz) / route.rate)) if mode == "passive" else 0
        beats = [beat for beat in range(1, _LONGEST_BEAT + 1) if (hold or _SOFT_BEAT) % beat == 0]
        return cls(1 / refresh_hz, hold, 1 if vsync else max(beats))

    def missed(self, seconds: float, refreshes: int) -> int:
        """How many more refreshes than planned an interval took."""
        over = seconds / self.period - refreshes
        return max(1, round(over)) if over > _TOLERANCE else 0


class Watching:
    def __init__(self, route: Route, pace: Pace) -> None:
        self.route, self.pace = route, pace
        self.steering = None if pace.hold else Steering(route)
        self.swaps: list[float] = []  # on the session's clock
        self.seen: list[Seen] = []
        self.movement = 0.0  # crossings of the range
        self._steps: list[float] = []  # when each view of a playback appeared

    @property
    def due(self) -> Pose:
        """What the next swap should show. A late view is never made up for by skipping one."""
        return self.steering.pose if self.steering else self.route.played(self._next_step)

    @property
    def _next_step(self) -> int:
        if not self._steps:
            return 0
        period, hold, beat = self.pace
        held = round((self.swaps[-1] - self._steps[-1]) / period) + beat
        return len(self._steps) - (held < hold)

    def swapped(self, now: float, pose: Pose, asked: float | None = None) -> None:
        """`asked` is when the oldest input that this swap answers was made."""
        if not self.steering and self._next_step == len(self._steps):
            self._steps.append(now)
        self.swaps.append(now)
        if self.seen and self.seen[-1][2:] == pose:
            return
        if self.seen and self.steering:
            self.movement += math.dist(self.seen[-1][3:], pose[1:]) / 2
        delay = None if asked is None else round(now - asked, 5)
        self.seen.append(Seen(round(now - self.swaps[0], 5), delay, *pose))

    def has_seen_enough(self, now: float, timing: Timing) -> bool:
        if not self.swaps or now - self.swaps[0] < timing.min_viewing:
            return False
        if self.steering:
            return self.movement >= timing.min_movement - 1e-5
        return not timing.whole_path or len(self._steps) > len(self.route.order)

    @property
    def intervals(self) -> list[float]:
        """Seconds from swap to swap."""
        return [round(b - a, 5) for a, b in itertools.pairwise(self.swaps)]

    def faults(self, end: float) -> tuple[int, int]:
        """The refreshes that were dropped, and the views that stayed too long."""
        pace = self.pace
        dropped = [pace.missed(b - a, pace.beat) for a, b in itertools.pairwise([*self.swaps, end])]
        late = [pace.missed(b - a, pace.hold) for a, b in itertools.pairwise([*self._steps, end])]
        return sum(dropped), sum(map(bool, late))
