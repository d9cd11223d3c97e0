"""Sessions as tidy CSV files."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from ..tables import cell, writing_table
from .assignment import Assignment
from .records import Seen, Setup, Trial, Vote
from .settings import Study
from .store import SessionFile

Rows = Iterator[tuple[str, Sequence[Sequence[object]]]]  # each with its table's name

_COLUMNS = {
    "ratings": "observer scene stimulus score lab mode family trial dropped simulated",
    "pairs": "observer scene a b choice lab mode family_a family_b stage trial dropped simulated",
    "trials": "observer lab trial sitting run mode stage task phase scene left right button "
    "stimulus score hash time seconds waited restarts movement refresh_hz hold swaps "
    "longest_interval dropped late simulated",
    "dwell": "observer trial mode scene view seconds",
    "poses": "observer trial scene time delay view x y z",
    "sessions": "observer lab code file started finished votes slot subset modes consent acuity "
    "colour_vision simulated",
    "runs": "observer run started version renderer engine screen width height scale_factor "
    "refresh_hz vsync bits_requested bits_granted warnings profile pixels_per_degree "
    "profile_json",
}


def export(study: Study, sessions: Sequence[SessionFile], out: Path) -> Counter[str]:
    """Writes every table, even an empty one, so that none is left from before. Gives the rows."""
    headers = {name: columns.split() for name, columns in _COLUMNS.items()}
    headers["sessions"] += [f"question_{question.name}" for question in study.question]
    families = {(s.name, one.name): one.family for s in study.scene for one in s.stimulus}
    counts = Counter(dict.fromkeys(headers, 0))
    with ExitStack() as stack:
        writers = {
            name: stack.enter_context(writing_table(out / f"{name}.csv", header))
            for name, header in headers.items()
        }
        for session, (observer, lab) in zip(sessions, names_of(sessions), strict=True):
            for name, rows in _tables(session, observer, lab, families):
                writers[name].writerows(rows)
                counts[name] += len(rows)
    return counts


def names_of(sessions: Sequence[SessionFile]) -> list[tuple[str, str]]:
    """Observers and labs. Codes all get the lab in front if two labs have used the same one."""
    intakes = [session.header.intake for session in sessions]
    spelt = {one.who[0]: one.lab for one in reversed(intakes)}  # as each lab first typed its name
    clash = len({one.who[1] for one in intakes}) < len(intakes)
    labs = [spelt[one.who[0]] for one in intakes]
    return [(f"{lab}/" * clash + one.observer, lab) for one, lab in zip(intakes, labs, strict=True)]


def _tables(
    session: SessionFile, observer: str, lab: str, families: dict[tuple[str, str], str]
) -> Rows:
    header, logs = session.header, session.logs()
    simulated = _word(header.simulated)

    def row(*values: object) -> list[list[object]]:
        return [[cell(value) for value in (observer, *values)]]

    yield "sessions", row(lab, *_about(session))
    for number, run in enumerate(session.runs, 1):
        yield "runs", row(number, session.run_starts[number - 1], *_equipment(run))

    for trial, vote in zip(session.trials, session.votes, strict=False):
        (intervals, poses), scene, number = logs[trial.number], trial.scene, trial.number
        what = number, trial.sitting, vote.run, trial.mode, trial.stage, trial.task, trial.phase
        answer = scene, trial.left, trial.right, vote.button, vote.stimulus, vote.score, vote.hash
        when = vote.time, vote.seconds, vote.waited, vote.restarts, vote.movement
        pace = session.runs[vote.run - 1].refresh_hz, vote.hold or None, len(intervals) + 1
        faults = max(intervals, default=None), vote.dropped, vote.late
        yield "trials", row(lab, *what, *answer, *when, *pace, *faults, simulated)
        if trial.phase != "test":
            continue
        end = number, vote.dropped, simulated
        if trial.task == "pc":
            choice = "a" if vote.stimulus == trial.left else "b"
            kinds = (families.get((scene, name), "") for name in trial.shown)
            pair = scene, *trial.shown, choice
            yield "pairs", row(*pair, lab, trial.mode, *kinds, trial.stage, *end)
        else:
            family = families.get((scene, vote.stimulus), "")
            yield "ratings", row(scene, vote.stimulus, vote.score, lab, trial.mode, family, *end)
        yield from _looking(session, observer, trial, vote, poses)


def _about(session: SessionFile) -> tuple[object, ...]:
    header, intake = session.header, session.header.intake
    assignment = Assignment(header.study, intake.who[0], header.slot)
    return (
        *(intake.observer, session.path.name, header.started),
        *(_word(session.is_finished), len(session.votes)),
        *(header.slot + 1, assignment.subset + 1, " then ".join(assignment.modes)),
        *(_word(intake.consent), intake.acuity, intake.colour_vision, _word(header.simulated)),
        *(intake.answers.get(question.name, "") for question in header.study.question),
    )


def _equipment(run: Setup) -> tuple[object, ...]:
    profile = (None, None, None)
    if run.profile:
        whole = json.dumps(run.profile.model_dump(mode="json"))
        profile = run.profile.name, run.profile.pixels_per_degree, whole
    return (
        *(run.version, run.renderer, run.engine, run.screen, run.width, run.height),
        *(run.scale_factor, run.refresh_hz, _word(run.vsync), run.bits_requested, run.bits_granted),
        *(" ".join(run.warnings), *profile),
    )


def _looking(
    session: SessionFile, observer: str, trial: Trial, vote: Vote, poses: list[Seen]
) -> Rows:
    """These run to millions of rows, so only their text passes through `cell`."""
    views = [*map(cell, session.header.catalogue[trial.scene].routes[trial.mode].views)]
    who, scene, dwell = cell(observer), cell(trial.scene), dwell_of(poses, vote.seconds)
    start = who, trial.number, trial.mode, scene
    yield "dwell", [(*start, views[stop], f"{dwell[stop]:.5f}") for stop in sorted(dwell)]
    if trial.mode == "interactive":
        yield "poses", [(who, trial.number, scene, *p[:2], views[p.stop], *p[3:]) for p in poses]


def dwell_of(poses: list[Seen], end: float) -> dict[int, float]:
    """Seconds at each stop, in a trial that ended at this time."""
    dwell: dict[int, float] = defaultdict(float)
    for seen, until in zip(poses, [*(seen.time for seen in poses[1:]), end], strict=True):
        dwell[seen.stop] += until - seen.time
    return dwell


def _word(flag: bool) -> str:
    return "yes" if flag else "no"
