"""What one observer gets: modes, stimuli and sides, balanced over each lab's observers.

Observers take slots in turn. A round of slots covers every order of modes with every subset.
Every second round repeats the one before it with the sides swapped.
"""

import hashlib
import json
from collections.abc import Sequence

import numpy as np

from .methods import Mode
from .settings import Study

Item = tuple[str, str]  # scene and stimulus


def generator(*key: object) -> np.random.Generator:
    return np.random.default_rng(list(hashlib.sha256(json.dumps(key).encode()).digest()))


def shuffled[T](items: Sequence[T], rng: np.random.Generator) -> list[T]:
    return [items[i] for i in rng.permutation(len(items))]


def observers_to_balance(study: Study) -> int:
    """With a multiple of this many in a lab, modes, subsets and sides are exactly balanced."""
    return 2 * len(study.modes) * study.plan.subsets


class Assignment:
    def __init__(self, study: Study, lab: str, slot: int) -> None:
        turn, first = divmod(slot, len(study.modes))
        round_, self.subset = divmod(turn, study.plan.subsets)
        self.mirrored = bool(round_ % 2)
        modes: list[Mode] = study.modes[first:] + study.modes[:first]
        self.modes = modes if study.plan.modes_each == "both" else modes[:1]
        self._key = study.seed, lab, round_ // 2  # dealt anew, so that other stimuli meet
        self.items = self._deal(study)[self.subset :: study.plan.subsets]

    def _deal(self, study: Study) -> list[Item]:
        """Scene by scene and family by family, so that taking every Nth spreads them evenly."""
        rng, deck = generator("deal", *self._key), []
        for scene in shuffled(study.tested, rng):
            stimuli = sorted(shuffled(scene.stimulus, rng), key=lambda stimulus: stimulus.family)
            deck += [(scene.name, stimulus.name) for stimulus in stimuli]
        return deck

    def on_the_left(self, mode: Mode) -> set[Item]:
        """Half of each scene's stimuli."""
        rng = generator("sides", *self._key, self.subset, mode)
        items = sorted(shuffled(self.items, rng), key=lambda item: item[0])
        return set(items[(int(rng.integers(2)) + self.mirrored) % 2 :: 2])
