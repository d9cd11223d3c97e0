"""One observer's trials. They follow from the seed, the slot and the votes so far alone."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Self

import numpy as np

from . import order
from .active import best_pair
from .assignment import Assignment, generator
from .methods import REFERENCE, Mode, tasks_of
from .order import Showing
from .pairs import Group, even_pairs, quotas
from .records import Catalogue, Header, Phase, Tally, Trial, Vote
from .settings import Study

_ANSWER = {"passive": 3, "interactive": 8}  # seconds that an observer adds to the least allowed
_AHEAD = 2  # trials that must be known: the one on the screen, and the one that loads


class Schedule:
    def __init__(
        self, study: Study, catalogue: Catalogue, lab: str, slot: int, earlier: Sequence[Tally] = ()
    ) -> None:
        self.assignment = Assignment(study, lab, slot)
        self._study, self._catalogue, self._earlier = study, catalogue, earlier
        self._key = study.seed, lab, slot
        self._tasks = tasks_of(study.method)
        self._groups: dict[str, list[str]] = defaultdict(lambda: [REFERENCE])  # for pc
        for scene, name in self.assignment.items:
            self._groups[scene].append(name)

    @classmethod
    def of(cls, header: Header) -> Self:
        lab = header.intake.who[0]
        return cls(header.study, header.catalogue, lab, header.slot, header.earlier)

    def seconds(self, mode: Mode, scene: str) -> float:
        """How long a trial is expected to take."""
        timing = self._study.timing
        whole = mode == "passive" and timing.whole_path
        path = self._catalogue[scene].routes[mode].seconds if whole else 0
        return timing.grey + max(timing.min_viewing, path) + _ANSWER[mode]

    def advanced(self, trials: Sequence[Trial], votes: Sequence[Vote]) -> list[Trial]:
        """The trials, with all that can be planned now that these votes are in."""
        trials = list(trials)
        blocks = list(itertools.product(self.assignment.modes, range(1, len(self._tasks) + 1)))
        begun = blocks.index((trials[-1].mode, trials[-1].stage)) + 1 if trials else 0
        for mode, stage in blocks[begun:]:
            if stage == 2 and len(votes) < len(trials):
                break
            self._add_block(trials, votes, mode, stage)
        for i in range(len(votes), min(len(trials), len(votes) + _AHEAD)):
            if not trials[i].left:
                trials[i] = self._selected(trials[i], trials[:i], votes)
        return trials

    def _add_block(
        self, trials: list[Trial], votes: Sequence[Vote], mode: Mode, stage: int
    ) -> None:
        plan, task = self._study.plan, self._tasks[stage - 1]
        rng, cap = generator("order", *self._key, mode, stage), self._study.pairs.cap
        if task != "pc":
            left = self.assignment.on_the_left(mode)
            pool = [self._rating(*item, item in left) for item in self.assignment.items]
            pool += [Showing(scene, REFERENCE) for scene in self._groups if task == "acr"]
        else:
            groups = self._bins(trials, votes, mode) if stage == 2 else list(self._groups.items())
            pool = even_pairs(groups, cap, rng)
        tests = pool = order.interleaved(pool, rng)
        if self._selects_actively:
            groups = list(self._groups.items())
            counts = zip(self._groups, quotas(groups, cap, rng), strict=True)
            tests = order.interleaved([Showing(s) for s, n in counts for _ in range(n)], rng)
        if not tests:
            return

        training = order.interleaved(self._training(rng), rng) if stage == 1 else []
        sitting = trials[-1].sitting if trials else 1
        used = sum(self.seconds(t.mode, t.scene) for t in trials if t.sitting == sitting)
        seconds = [self.seconds(mode, showing.scene) for showing in tests]
        seconds[0] += sum(self.seconds(mode, showing.scene) for showing in training)
        cut = zip(order.sittings(seconds, used, plan), tests, strict=True)
        for later, members in itertools.groupby(cut, lambda member: member[0]):
            showings = [showing for _, showing in members]
            count = plan.opening if stage == 1 or later else 0
            phases: dict[Phase, list[Showing]] = {
                "training": training,
                "opening": order.openers(pool, count, showings[0].scene),
                "test": showings,
            }
            stretch: list[tuple[Phase, Showing]] = [(p, one) for p in phases for one in phases[p]]
            rests = order.breaks([self.seconds(mode, s.scene) for _, s in stretch], plan)
            if not later and used > 30 * plan.break_minutes:  # over half of one since, at most
                rests.add(0)
            for i, (phase, showing) in enumerate(stretch):
                number = len(trials) + 1
                trials.append(
                    Trial(number, sitting + later, i in rests, mode, stage, task, phase, *showing)
                )
            training = []

    @property
    def _selects_actively(self) -> bool:
        """Not where the observer sees every pair anyway."""
        pairs = self._study.pairs
        possible = sum(math.comb(len(names), 2) for names in self._groups.values())
        return self._study.method == "pc" and pairs.selection == "active" and possible > pairs.cap

    def _rating(self, scene: str, name: str, left: bool) -> Showing:
        if self._tasks[0] == "acr":
            return Showing(scene, name)
        if self._tasks[0] == "dsis":  # its marked reference stays where the observer expects it
            left = self.assignment.mirrored
        return Showing(scene, name, REFERENCE) if left else Showing(scene, REFERENCE, name)

    def _training(self, rng: np.random.Generator) -> list[Showing]:
        study = self._study
        items = [(s.name, one.name) for s in study.scene if s.training for one in s.stimulus]
        if not items:
            items = [(s.name, one.name) for s in study.scene for one in s.stimulus]
            items.sort(key=lambda item: self._catalogue[item[0]].likeness[item[1]])
            picks = np.linspace(0, len(items) - 1, min(study.plan.training, len(items)))
            items = [items[round(pick)] for pick in picks]
        sides = rng.permutation(len(items)) % 2
        return [self._rating(*item, bool(left)) for item, left in zip(items, sides, strict=True)]

    def _bins(self, trials: Sequence[Trial], votes: Sequence[Vote], mode: Mode) -> list[Group]:
        """The stimuli of each scene that this observer gave the same rating in this mode."""
        bins: dict[tuple[str, int | None], list[str]] = defaultdict(list)
        wanted = self._study.pairs.bins
        for trial, vote in zip(trials, votes, strict=True):
            if trial.mode == mode and trial.phase == "test" and vote.score in wanted:
                bins[trial.scene, vote.score].append(vote.stimulus)
        return [(scene, names) for (scene, _), names in bins.items()]

    def _selected(self, trial: Trial, before: Sequence[Trial], votes: Sequence[Vote]) -> Trial:
        """No observer sees a pair twice in a mode."""
        names = list(self._catalogue[trial.scene].hashes)
        names.sort(key=lambda name: name != REFERENCE)
        index, place = {name: i for i, name in enumerate(names)}, (trial.mode, trial.scene)
        own = [t for t in before if (t.mode, t.scene) == place and t.phase == "test"]
        answered = [t for t in own if t.number <= len(votes)]
        tallies = [(*t.win_for(votes[t.number - 1].stimulus), 1) for t in answered]
        wins = np.zeros((len(names), len(names)))
        for *where, winner, loser, count in (*self._earlier, *tallies):
            if tuple(where) == place:
                wins[index[winner], index[loser]] += count
        members = np.isin(names, self._groups[trial.scene])
        allowed, lean = np.outer(members, members), np.zeros(len(names))
        for a, b in ((index[t.left], index[t.right]) for t in own):
            allowed[a, b] = allowed[b, a] = False
            lean[[a, b]] += 1, -1
        pending = [(index[t.left], index[t.right]) for t in own[len(answered) :]]
        rng = generator("pair", *self._key, trial.number)
        pair = rng.permutation(best_pair(wins, allowed, rng, pending))
        left, right = sorted(pair, key=lambda i: lean[i])
        return trial._replace(left=names[left], right=names[right])


def longest_plan(study: Study, catalogue: Catalogue, slot: int) -> tuple[int, list[float]]:
    """The most trials that an observer can get, and the minutes of each sitting then."""
    schedule = Schedule(study, catalogue, "", slot)
    trials, score = schedule.advanced([], []), next(iter(study.pairs.bins), None)
    for _ in study.modes if study.method == "dscs+pc" else ():
        blank = Vote._make([0] * len(Vote._fields))
        votes = [blank._replace(stimulus=trial.rated, score=score) for trial in trials]
        trials = schedule.advanced(trials, votes)
    minutes = [schedule.seconds(trial.mode, trial.scene) / 60 for trial in trials]
    return len(trials), np.bincount([trial.sitting - 1 for trial in trials], minutes).tolist()
