"""Puts trials in an order that avoids the same scene twice running, and cuts it into sittings."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .assignment import shuffled
from .settings import Plan

_SLACK = 1.15  # how far a sitting may run over, rather than leave a stub


class Showing(NamedTuple):
    scene: str
    left: str = ""
    right: str = ""


def interleaved(showings: Sequence[Showing], rng: np.random.Generator) -> list[Showing]:
    """A scene follows itself only if it has more trials than all the others can part."""
    piles: dict[str, list[Showing]] = defaultdict(list)
    for showing in shuffled(showings, rng):
        piles[showing.scene].append(showing)
    scenes, counts = list(piles), np.array([len(pile) for pile in piles.values()])
    order, last = [], -1
    while left := counts.sum():
        allowed = counts * (np.arange(len(scenes)) != last)
        if not allowed.any():
            pass
        elif 2 * allowed.max() > left:  # it needs every second place from here on
            last = int(allowed.argmax())
        else:
            last = int(np.searchsorted(allowed.cumsum(), rng.integers(allowed.sum()), "right"))
        counts[last] -= 1
        order.append(piles[scenes[last]].pop())
    return order


def openers(pool: Sequence[Showing], count: int, before: str) -> list[Showing]:
    """Trials to discard, which lead up to the scene `before`. They come from the pool's end."""
    spare, chosen = list(pool[::-1]), []
    for _ in range(min(count, len(pool))):
        chosen.append(next((showing for showing in spare if showing.scene != before), None))
        if chosen[-1] is None:  # with one scene there is no choice; otherwise repeat a trial
            chosen[-1] = next((showing for showing in pool if showing.scene != before), spare[0])
        if chosen[-1] in spare:
            spare.remove(chosen[-1])
        before = chosen[-1].scene
    return chosen[::-1]


def sittings(seconds: Sequence[float], used: float, plan: Plan) -> list[int]:
    """For each trial, how many sittings on it comes, after `used` seconds of the current one."""
    limit, total = 60 * plan.sitting_minutes, sum(seconds)
    if used + total <= _SLACK * limit:
        return [0] * len(seconds)
    if used > limit / 2:
        return [later + 1 for later in sittings(seconds, 0, plan)]
    room = max(_SLACK * limit - plan.opening * total / len(seconds), limit / 2)
    length = (used + total) / math.ceil((used + total) / room)
    middles = used + np.cumsum(seconds) - np.divide(seconds, 2)
    return np.unique(middles // length, return_inverse=True)[1].tolist()


def breaks(seconds: Sequence[float], plan: Plan) -> set[int]:
    """The trials of one stretch that a break comes before, evenly spaced."""
    parts = max(1, round(sum(seconds) / (60 * plan.break_minutes)))
    part = (np.cumsum(seconds) - np.divide(seconds, 2)) // (sum(seconds) / parts)
    return {i for i, (a, b) in enumerate(itertools.pairwise(part), 1) if a != b}
