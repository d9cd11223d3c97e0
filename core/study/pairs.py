"""Chooses pairs ahead of time: evenly over groups and stimuli, with the sides balanced."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from .assignment import shuffled
from .order import Showing

Group = tuple[str, list[str]]  # a scene, and those of its stimuli that may meet


def quotas(groups: Sequence[Group], cap: int, rng: np.random.Generator) -> list[int]:
    """Each group's number of pairs: as many a stimulus as in the others, until it has them all."""
    turns = [
        ((k + 1) / len(names), luck, group)
        for group, (_, names) in enumerate(groups)
        for luck in [rng.random()]
        for k in range(min(cap, math.comb(len(names), 2)))
    ]
    return np.bincount([turn[2] for turn in sorted(turns)[:cap]], minlength=len(groups)).tolist()


def even_pairs(groups: Sequence[Group], cap: int, rng: np.random.Generator) -> list[Showing]:
    """At most `cap`, none twice, and each within a group."""
    return [
        Showing(scene, *pair)
        for (scene, names), quota in zip(groups, quotas(groups, cap, rng), strict=True)
        for pair in _sided(list(islice(_round_robin(shuffled(names, rng)), quota)))
    ]


def _round_robin(names: list[str]) -> Iterator[tuple[str, str]]:
    """Every pair, in rounds that each stimulus plays once in."""
    seats = names + [""] * (len(names) % 2)
    for _ in range(len(seats) - 1):
        facing = zip(seats[: len(seats) // 2], seats[::-1], strict=False)
        yield from (pair for pair in facing if all(pair))
        seats.insert(1, seats.pop())


def _sided(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Each stimulus is on the left as often as on the right, to within one.

    A walk along the pairs enters a stimulus as often as it leaves it, except at its two ends, and
    those can be left to the stimuli with an odd number of pairs.
    """
    partners: dict[str, list[str]] = defaultdict(list)
    for a, b in pairs:
        partners[a].append(b)
        partners[b].append(a)
    sided = []
    for odd_only in (True, False):
        for here in partners:
            if odd_only and len(partners[here]) % 2 == 0:
                continue
            while partners[here]:
                there = partners[here].pop()
                partners[there].remove(here)
                sided.append((here, there))
                here = there
    return sided
