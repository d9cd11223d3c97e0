"""Laws of the trial order, over random studies."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import norm
from studies import catalogue_of, described

from plenoscope.core.stats.thurstone import posterior
from plenoscope.core.study.active import best_pair
from plenoscope.core.study.assignment import observers_to_balance
from plenoscope.core.study.records import Vote
from plenoscope.core.study.schedule import Schedule, longest_plan
from plenoscope.core.study.settings import Study

MODES = [["passive"], ["interactive"], ["passive", "interactive"]]
BLANK = Vote._make([0] * len(Vote._fields))


@st.composite
def studies(draw, methods=("dscs+pc", "dscs", "dsis", "acr", "pc")):
    counts = draw(st.lists(st.integers(1, 8), min_size=1, max_size=4))
    plan = {
        "subsets": draw(st.integers(1, min(3, sum(counts)))),
        "modes_each": draw(st.sampled_from(["both", "one"])),
        "sitting_minutes": draw(st.sampled_from([0.1, 2, 30])),
    }
    return Study(
        method=draw(st.sampled_from(methods)),
        modes=draw(st.sampled_from(MODES)),
        seed=draw(st.integers(0, 99)),
        plan=plan,
        pairs={
            "cap": draw(st.integers(1, 25)),
            "selection": draw(st.sampled_from(["active", "random"])),
        },
        scene=described(counts),
    )


def sit(study, slot, side=2):
    """The trials and votes of an observer who answers at random, and their schedule."""
    schedule, rng = (
        Schedule(study, catalogue_of(study, side), "lab", slot),
        np.random.default_rng(slot),
    )
    trials, votes = schedule.advanced([], []), []
    while len(votes) < len(trials):
        trial = trials[len(votes)]
        assert all(t.left for t in trials[len(votes) :][:2])  # so the next can load
        if trial.task == "pc":
            votes.append(BLANK._replace(stimulus=trial.shown[rng.integers(2)], score=None))
        else:
            votes.append(BLANK._replace(stimulus=trial.rated, score=int(rng.integers(-3, 1))))
        before, trials = trials[: len(votes)], schedule.advanced(trials, votes)
        assert trials[: len(votes)] == before
    assert [trial.number for trial in trials] == list(range(1, len(trials) + 1))
    return trials, votes, schedule


def counted(trials, mode, stage=1):
    return [t for t in trials if (t.mode, t.stage, t.phase) == (mode, stage, "test")]


def leans(trials):
    """How many more times each stimulus was on the left than on the right."""
    lean = Counter((t.scene, t.left) for t in trials)
    lean.subtract((t.scene, t.right) for t in trials)
    return lean


@given(studies(("dscs+pc", "dscs", "dsis", "acr")), st.integers(0, 30))
def test_every_assigned_stimulus_is_rated_once_in_each_mode(study, slot):
    trials, _, schedule = sit(study, slot)
    items, modes = schedule.assignment.items, schedule.assignment.modes
    hidden = {(scene, "reference") for scene, _ in items if study.method == "acr"}
    assert len(modes) == (len(study.modes) if study.plan.modes_each == "both" else 1)
    assert [mode for mode, _ in itertools.groupby(t.mode for t in trials)] == modes
    for mode in modes:
        rated = [(t.scene, t.rated) for t in counted(trials, mode)]
        assert sorted(rated) == sorted([*items, *hidden])
    assert sit(study, slot)[0] == trials


@settings(max_examples=50)
@given(studies(("dscs", "dsis")), st.integers(0, 2))
def test_subsets_sides_and_modes_are_balanced_over_a_lab(study, cycle):
    count = observers_to_balance(study)
    everyone = [sit(study, cycle * count + slot)[0] for slot in range(count)]
    assert len(set(Counter(trials[0].mode for trials in everyone).values())) == 1
    assert {trials[0].mode for trials in everyone} == set(study.modes)
    for mode, first in itertools.product(study.modes, repeat=2):
        group = [counted(trials, mode) for trials in everyone if trials[0].mode == first]
        if not (group := [trials for trials in group if trials]):
            continue
        sides = Counter((t.scene, t.rated, t.left == t.rated) for trials in group for t in trials)
        every = [(s.name, one.name) for s in study.scene for one in s.stimulus]
        assert sides == Counter((*item, left) for item in every for left in (True, False))
        assert np.ptp([len(trials) for trials in group]) <= 1
        for scene in study.scene:
            assert np.ptp([sum(t.scene == scene.name for t in trials) for trials in group]) <= 1
        for trials in group if study.method == "dscs" else ():
            references = [n for (_, name), n in leans(trials).items() if name == "reference"]
            assert max(map(abs, [*references, sum(references)])) <= 1


@given(studies(("dscs+pc",)), st.integers(0, 30))
def test_stage_two_stays_within_the_observer_s_own_bins_and_the_cap(study, slot):
    trials, votes, schedule = sit(study, slot)
    for mode in schedule.assignment.modes:
        score = {(t.scene, t.rated): votes[t.number - 1].score for t in counted(trials, mode)}
        for t in (t for t in trials if (t.mode, t.stage) == (mode, 2)):
            assert t.left != t.right
            assert score[t.scene, t.left] == score[t.scene, t.right] in (-1, -2)
        pairs = counted(trials, mode, 2)
        bins = Counter((scene, value) for (scene, _), value in score.items() if value in (-1, -2))
        eligible = sum(math.comb(size, 2) for size in bins.values())
        assert len({(t.scene, *sorted(t.shown)) for t in pairs}) == len(pairs)
        assert len(pairs) == min(eligible, study.pairs.cap)
        assert all(abs(lean) <= 1 for lean in leans(pairs).values())


@given(studies(("pc",)), st.integers(0, 30))
def test_no_pair_comes_twice_or_from_outside_the_subset(study, slot):
    trials, _, schedule = sit(study, slot)
    items = schedule.assignment.items
    possible = sum(math.comb(n + 1, 2) for n in Counter(scene for scene, _ in items).values())
    for mode in schedule.assignment.modes:
        pairs = counted(trials, mode)
        assert len({(t.scene, *sorted(t.shown)) for t in pairs}) == len(pairs)
        assert len(pairs) == min(possible, study.pairs.cap)
        assert all(n == "reference" or (t.scene, n) in items for t in pairs for n in t.shown)
        assert max(map(abs, leans(pairs).values())) <= 3


@given(studies(), st.integers(0, 30))
def test_a_scene_follows_itself_only_where_nothing_else_can(study, slot):
    trials = sit(study, slot)[0]
    for mode, stage in {(t.mode, t.stage) for t in trials}:
        scenes = [t.scene for t in counted(trials, mode, stage)]
        unavoidable = max(0, 2 * max(Counter(scenes).values()) - len(scenes) - 1)
        assert sum(a == b for a, b in itertools.pairwise(scenes)) == unavoidable
    for a, b in itertools.pairwise(trials):
        block = {t.scene for t in counted(trials, a.mode, a.stage)}
        assert not (a.phase == "opening" and a.scene == b.scene and len(block) > 1)


def test_a_full_sized_study_falls_into_half_hours_with_openers_and_breaks():
    study = Study(modes=MODES[2], scene=described([18] * 8))
    trials, _, schedule = sit(study, 0, side=13)
    for _, members in itertools.groupby(trials, lambda t: t.sitting):
        sitting = list(members)
        seconds = [schedule.seconds(t.mode, t.scene) for t in sitting]
        assert 15 < sum(seconds) / 60 < 35
        assert [t.phase for t in sitting if t.phase != "training"][:5] == ["opening"] * 5
        rests = [0, *(i for i, t in enumerate(sitting) if t.rest), len(sitting)]
        assert max(sum(seconds[a:b]) for a, b in itertools.pairwise(rests)) < 15 * 60
    most, minutes = longest_plan(study, catalogue_of(study, 13), 0)
    assert len(trials) <= most
    assert trials[-1].sitting <= len(minutes)


def test_practice_spans_the_range_or_uses_the_training_scenes():
    scenes = described([9, 2])
    practice = [t.rated for t in sit(Study(scene=scenes[:1]), 0)[0] if t.phase == "training"]
    assert {"a0", "c8"} < set(practice)
    scenes[1]["training"] = True
    trials = sit(Study(scene=scenes), 0)[0]
    assert [t.phase == "training" for t in trials] == [t.scene == "s1" for t in trials]
    assert [t.scene for t in trials[:3]] == ["s1", "s1", "s0"]


def test_the_posterior_s_mode_is_the_one_that_an_optimiser_finds():
    wins = np.random.default_rng(0).integers(0, 4, (5, 5)) * (1 - np.eye(5))
    wins[4] = 0  # unanimous

    def cost(q):
        return q @ q / 2 / 9 - (wins * norm.logcdf((q[:, None] - q) / 1.4826)).sum()

    assert posterior(wins, 3)[0] == pytest.approx(minimize(cost, np.zeros(5)).x, abs=1e-4)


def test_active_selection_turns_to_what_is_unknown():
    wins, allowed, rng = np.zeros((4, 4)), np.ones((4, 4), bool), np.random.default_rng(0)
    wins[:3, :3] = 20 * (1 - np.eye(3))
    assert 3 in best_pair(wins, allowed, rng)
    wins[:2, 2], wins[2, :2], wins[2, 3], wins[3, 2], wins[0, 3] = 60, 1, 1, 1, 5
    assert best_pair(wins, allowed, rng) == (2, 3)  # its equal, rather than a sure winner
