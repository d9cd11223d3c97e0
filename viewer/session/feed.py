"""Gives a trial's pictures for a pose: at once if they were loaded, or drawn on a thread."""

import time
from concurrent.futures import Executor, Future
from typing import NamedTuple

import numpy as np

from ...core.study.route import Pose
from ...render.study.loader import Reel


class Pictures(NamedTuple):
    pose: Pose
    sides: list[np.ndarray]  # packed, from the left


class Feed:
    """`latency` is None for loaded reels. Otherwise every drawing is held back until that many
    seconds after it was asked for, so that quick and slow stimuli respond alike.
    """

    def __init__(self, reels: list[Reel], drawer: Executor, latency: float | None) -> None:
        self._reels, self._drawer, self._latency = reels, drawer, latency
        self._pictures: Pictures | None = None
        self._asked: float | None = None  # the oldest input that nothing answers yet
        self._job: tuple[Future[Pictures], float, float | None] | None = None

    def ask(self, when: float) -> None:
        """The observer moved the camera at this time."""
        self._asked = self._asked or when

    def newest(self, pose: Pose) -> tuple[Pictures | None, float | None]:
        """The pictures to show, both from one pose, and the time of the input that they answer."""
        answered, now = None, time.perf_counter()
        if self._job and self._job[0].done() and now >= self._job[1]:
            self._pictures, answered, self._job = self._job[0].result(), self._job[2], None
        if self._job is None:
            asked, self._asked = self._asked, None
            if self._pictures and self._pictures.pose == pose:
                pass
            elif self._latency is None:
                self._pictures, answered = self._draw(pose), asked
            else:
                self._job = self._drawer.submit(self._draw, pose), now + self._latency, asked
        return self._pictures, answered

    def _draw(self, pose: Pose) -> Pictures:
        return Pictures(pose, [reel(pose) for reel in self._reels])
