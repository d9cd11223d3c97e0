"""Holds the pictures of the trial on the screen, and loads those of the next behind it."""

import os
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from ...core.parallel import CORES
from ...core.study.methods import Mode
from ...core.study.records import Trial
from ...core.study.route import Pose
from .reels import LiveReel, Output
from .survey import Survey

Key = tuple[str, Mode, str]  # scene, mode, name
Reel = Callable[[Pose], np.ndarray]  # gives (H, W) packed pixels


class _UnwantedError(Exception):
    pass


def _give_way() -> None:
    """To the thread that swaps. Only Linux gives each thread a priority of its own."""
    if sys.platform == "linux":
        os.nice(5)


class Loader:
    def __init__(self, survey: Survey, output: Output) -> None:
        self._survey, self._output = survey, output
        self._reels: dict[Key, tuple[Future[Reel], threading.Event]] = {}
        self._queue = ThreadPoolExecutor(1, "plenoscope-reel", _give_way)
        self._hands = ThreadPoolExecutor(min(max(1, CORES - 1), 8), "plenoscope-view", _give_way)

    def want(self, trials: Iterable[Trial]) -> None:
        """Loads these, in order, and lets go of all others."""
        keys = [key for trial in trials for key in _keys(trial)]
        for key in self._reels.keys() - keys:
            self._reels.pop(key)[1].set()
        for key in keys:
            if key not in self._reels:
                dropped = threading.Event()
                self._reels[key] = self._queue.submit(self._load, key, dropped), dropped

    def reels(self, trial: Trial) -> list[Reel] | None:
        """From the left; None until all are loaded. Raises what went wrong in loading."""
        futures = [self._reels[key][0] for key in _keys(trial)]
        return [f.result() for f in futures] if all(f.done() for f in futures) else None

    def close(self) -> None:
        self.want([])
        self._queue.shutdown(cancel_futures=True)
        self._hands.shutdown()

    def _load(self, key: Key, dropped: threading.Event) -> Reel:
        def check() -> None:
            if dropped.is_set():
                raise _UnwantedError

        def each_stop(job: Callable[[int], object]) -> None:
            list(self._hands.map(lambda stop: check() or job(stop), range(len(route.views))))

        check()
        scene, mode, name = key
        cast, facts = self._survey.casts[scene], self._survey.catalogue[scene]
        route = facts.routes[mode]
        if route.free:
            live = LiveReel(cast, name, self._survey.engine, self._output)
            each_stop(live.warm)
            live.draw(route.home)
            cast.confirm(name, facts.hashes[name])
            return live.draw
        clip = self._survey.clips[key]
        if not clip.is_ready:
            clip.draw(check)
        block = np.empty((len(route.views), *route.size[::-1]), np.uint32)
        each_stop(lambda stop: self._output.packed(clip.picture(stop), block[stop]))
        cast.confirm(name, facts.hashes[name])  # or a vote would go to other pixels' hash
        frames = list(block)
        return lambda pose: frames[pose.stop]


def _keys(trial: Trial) -> list[Key]:
    return [(trial.scene, trial.mode, name) for name in trial.shown]
