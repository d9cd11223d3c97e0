"""Runs sessions in processes that are killed at random moments. Usage: killing.py FOLDER KILLS"""

import os
import random
import signal
import sys
import time
from pathlib import Path

from studies import catalogue_of, described, intake, save_study

from plenoscope.core.study.folder import SessionFolder
from plenoscope.core.study.simulate import SimulatedObserver, truth_from_likeness


def sit(file, acknowledge=lambda trial: None):
    """As a real observer's file, which is written with full durability."""
    folder, catalogue = SessionFolder(file), catalogue_of(file.study)
    assert not folder.unreadable
    session = folder.sessions[0] if folder.sessions else folder.begin(intake(), catalogue)
    SimulatedObserver(truth_from_likeness(catalogue), 0).sit(session, acknowledge)
    return session


def outcome(session):
    return session.trials, [(v.trial, v.button, v.stimulus, v.hash, v.score) for v in session.votes]


def killed_run(file, seconds):
    """The trials that were acknowledged, and whether the kill came before the end."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            sit(file, lambda trial: os.write(writing, b"%d " % trial.number))
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writing)
    time.sleep(seconds)
    os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    with os.fdopen(reading) as pipe:
        return list(map(int, pipe.read().split())), status != 0


def main(root, wanted):
    rng, kills, mid_write, sessions = random.Random(0), 0, 0, 0
    while kills < wanted:
        sessions += 1
        settings = {
            "method": ("dscs+pc", "pc")[sessions % 2],
            "modes": ["passive", "interactive"],
            "seed": sessions,
            "plan": {"training": 2, "opening": 1, "sitting_minutes": 1},
            "pairs": {"cap": 12},
        }
        calm, file = (
            save_study(root / f"{n}{sessions}", described([6, 6]), **settings) for n in "ab"
        )
        started = time.perf_counter()
        right = outcome(sit(calm))
        longest, stored, killed = (time.perf_counter() - started) / 3 + 0.02, 0, True
        while killed:
            acknowledged, killed = killed_run(file, rng.uniform(0, longest))
            kills += killed
            mid_write += any(file.folder("sessions").glob("*-journal"))
            folder = SessionFolder(file)
            assert not folder.unreadable
            assert len(folder.sessions) <= 1
            votes = outcome(folder.sessions[0])[1] if folder.sessions else []
            assert acknowledged == list(range(stored + 1, stored + 1 + len(acknowledged)))
            assert 0 <= len(votes) - stored - len(acknowledged) <= 1
            assert votes == right[1][: len(votes)]
            stored = len(votes)
        assert outcome(folder.sessions[0]) == right
        assert sorted(folder.sessions[0].logs()) == list(range(1, stored + 1))
    print(f"{kills} kills in {sessions} sessions, {mid_write} with a journal left; no vote lost")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
