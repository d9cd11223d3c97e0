"""Sessions on disk: nothing is lost, nothing foreign is mixed in, and exports say what happened."""

import errno
import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter, defaultdict
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from making import read_csv, save_field
from studies import catalogue_of, described, field_scene, intake, save_study

from plenoscope.core import InputError, open_scene
from plenoscope.core.fingerprint import scene_hash
from plenoscope.core.study.folder import SessionFolder
from plenoscope.core.study.records import Setup
from plenoscope.core.study.session import Session
from plenoscope.core.study.simulate import SimulatedObserver, simulate, truth_from_likeness
from plenoscope.core.study.store import SessionFile
from plenoscope.core.study.study_file import StudyFile, differences
from plenoscope.render import Engine
from plenoscope.render.study.survey import Survey

BOTH = ["passive", "interactive"]
HERE = Path(__file__).parent


def take_part(file, catalogue=None, **who):
    catalogue = catalogue or Survey(file, Engine("cpu")).catalogue
    session = SessionFolder(file).begin(intake(**who), catalogue)
    SimulatedObserver(truth_from_likeness(catalogue), str(who)).sit(session)
    return session


def export(plenoscope, file, *options):
    plenoscope("study", "export", file.path, "--out", out := file.path.parent / "out", *options)
    return {path.stem: read_csv(path) for path in out.iterdir()}


def test_two_hundred_kills_lose_nothing(tmp_path):
    command = [sys.executable, HERE / "killing.py", tmp_path, "200"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "no vote lost" in done.stdout, done.stderr


def test_a_code_is_never_used_twice_and_a_freed_slot_is(tmp_path):
    file = save_study(tmp_path, described([3]), modes=BOTH)
    catalogue = catalogue_of(file.study)
    first, second = (take_part(file, catalogue, observer=code) for code in ("../a", "b"))
    assert first.path.parent == tmp_path / "study.sessions"
    assert (first.trials[0].mode, second.trials[0].mode) == tuple(BOTH)
    with pytest.raises(InputError, match="has this code already"):
        take_part(file, catalogue, observer=" B", lab="North")
    assert take_part(file, catalogue, observer="b", lab="south").header.slot == 0
    first.path.unlink()
    assert take_part(file, catalogue, observer="c").header.slot == 0


def test_two_windows_cannot_both_answer_a_trial(tmp_path):
    file = save_study(tmp_path, described([3]))
    path = SessionFolder(file).begin(intake(), catalogue_of(file.study)).path
    observer, sessions = SimulatedObserver(lambda *_: 0), []
    for _ in range(2):
        sessions.append(Session(SessionFile(path), Setup(version="0"), lambda: observer.now))
        sessions[-1].proceed()
    observer.answer(sessions[0])
    with pytest.raises(InputError, match="another window"):
        observer.answer(sessions[1])
    assert SessionFile(path).votes == sessions[0].file.votes


def test_a_disk_that_cannot_sync_folders_takes_every_vote_once(tmp_path, monkeypatch):
    class Unsynced(sqlite3.Connection):
        """As SQLite answers when fsync fails on a folder."""

        def execute(self, sql, *values):
            writing = self.total_changes
            cursor = super().execute(sql, *values)
            if sql == "COMMIT" and writing:
                error = sqlite3.OperationalError("disk I/O error")
                error.sqlite_errorcode = sqlite3.SQLITE_IOERR_DIR_FSYNC
                raise error
            return cursor

    def refuse(_):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", refuse)
    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Unsynced))
    file = save_study(tmp_path, described([3]), method="dscs")
    session = take_part(file, catalogue_of(file.study))
    assert [vote.trial for vote in SessionFile(session.path).votes] == [1, 2, 3]


def test_a_locked_session_says_so_and_goes_on_afterwards(tmp_path, monkeypatch):
    file = save_study(tmp_path, described([3]))
    session = SessionFolder(file).begin(intake(), catalogue_of(file.study))
    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, timeout=0.01))
    with closing(sqlite3.connect(session.path)) as reader:
        reader.executescript("BEGIN; SELECT * FROM trials")
        with pytest.raises(InputError, match="locked by another program"):
            SimulatedObserver(lambda *_: 0).sit(session)
    SimulatedObserver(lambda *_: 0).sit(session)
    assert SessionFile(session.path).is_finished


def test_pages_come_where_the_plan_changes(tmp_path):
    plan = {"training": 1, "sitting_minutes": 0.5, "break_minutes": 0.2}
    file = save_study(tmp_path, described([7, 7]), method="dscs", plan=plan)
    stored = SessionFolder(file).begin(intake(), catalogue_of(file.study))
    observer, pages = SimulatedObserver(lambda *_: 0), []
    while not stored.is_finished:
        session = Session(stored, Setup(version="0"), lambda: observer.now)
        while not session.is_over:
            if session.notice == "rest":
                observer.now += 29
                assert not session.can_proceed
            observer.now = max(observer.now, session.ready_at)
            pages += [session.notice] * bool(session.notice)
            session.proceed() if session.notice else observer.answer(session)
        pages.append(session.notice)
    assert " ".join(pages) == (
        "instructions practice_over rest sitting_over instructions rest finished"
    )


def test_merging_names_what_does_not_belong(tmp_path, plenoscope):
    north, south = (save_study(tmp_path / n, [field_scene(tmp_path / n)]) for n in "ns")
    ours = take_part(north)
    take_part(south, lab="south")
    twin = SessionFolder(south).begin(intake(), ours.header.catalogue)
    view = tmp_path / "s/field/mild/lf_0_1.ppm"
    view.write_bytes(view.read_bytes()[:-2] + b"\0\1")
    altered = take_part(south, observer="02")
    slower = take_part(
        save_study(tmp_path / "s", [field_scene(tmp_path / "s")], seed=2), observer="03"
    )
    plenoscope("study", "simulate", north.path, "--observers", 1)
    folder = north.folder("sessions")
    for source in (south.folder("sessions"), north.folder("simulated")):
        shutil.copytree(source, folder, dirs_exist_ok=True)
    shutil.copy(ours.path, folder / f"{ours.path.stem} (1).sqlite")
    (folder / "cut.sqlite").write_bytes(ours.path.read_bytes()[:5000])

    tables = export(plenoscope, north)
    assert {row["observer"] for row in tables["ratings"]} == {"north/01", "south/01"}
    for message in (
        f"{twin.path.name}: {ours.path.name} has the same lab and observer",
        f"{altered.path.name}: it was shown other content for field/mild",
        f"{slower.path.name}: the study has changed since it began (seed was 2)",
        f"(1).sqlite: it is a copy of {ours.path.name}",
        "its observer is simulated",
        "cut.sqlite: is damaged",
    ):
        assert message in plenoscope.err
    shutil.rmtree(tmp_path / "n/field")  # an analyst may have only the sessions
    assert export(plenoscope, north)["ratings"] == tables["ratings"]


def test_families_titles_and_paths_may_be_corrected_afterwards(tmp_path, plenoscope):
    one = field_scene(tmp_path)
    take_part(save_study(tmp_path, [one]))
    (tmp_path / "field/mild").rename(tmp_path / "moved")
    one["stimulus"][0] |= {"path": "moved", "family": "=1+1"}
    rows = export(plenoscope, save_study(tmp_path, [one], title="Other"))["ratings"]
    assert [row["family"] for row in rows if row["stimulus"] == "mild"] == ["'=1+1"]


def test_corrected_families_and_a_reordered_file_keep_the_balance(tmp_path):
    scenes, rated = described([6, 6]), Counter()
    for slot in range(6):
        file = save_study(tmp_path, scenes, method="dscs", plan={"subsets": 3})
        session = take_part(file, catalogue_of(file.study), observer=str(slot))
        rated.update((t.scene, t.left, t.right) for t in session.trials)
        scenes.reverse()
        scenes[0]["stimulus"][slot]["family"] = "z"
    assert list(rated.values()) == [1] * 24


def test_a_false_start_or_a_respelt_lab_costs_nothing(tmp_path, plenoscope):
    here, there = (save_study(tmp_path / name, described([2])) for name in "ab")
    catalogue = catalogue_of(here.study)
    SessionFolder(here).begin(intake(), catalogue)
    take_part(there, catalogue)
    take_part(there, catalogue, observer="02", lab="North")
    shutil.copytree(there.folder("sessions"), here.folder("sessions"), dirs_exist_ok=True)
    rows = export(plenoscope, here)["ratings"]
    assert {(row["observer"], row["lab"]) for row in rows} == {("01", "north"), ("02", "north")}


def test_a_withdrawn_observer_is_deleted_only_on_request(tmp_path, plenoscope):
    file = save_study(tmp_path, described([2]))
    north, south = (take_part(file, catalogue_of(file.study), lab=n) for n in ("north", "south"))
    assert "Add --lab" in plenoscope.refused("study", "remove", file.path, "01", "--yes")
    assert "Add --yes" in plenoscope.refused("study", "remove", file.path, "01", "--lab", "south")
    plenoscope("study", "remove", file.path, "01", "--lab", "south", "--yes")
    assert (north.path.exists(), south.path.exists()) == (True, False)


def test_simulated_votes_are_kept_apart_and_follow_their_truth(tmp_path, plenoscope):
    plan = {"training": 2, "opening": 1}
    file = save_study(tmp_path, [field_scene(tmp_path, splats=False)], modes=BOTH, plan=plan)
    for count in (9, 8):
        plenoscope("study", "simulate", file.path, "--observers", count, "--labs", 2)
    assert "--simulated" in plenoscope.refused(
        "study", "export", file.path, "--out", tmp_path / "o"
    )
    tables, scores = export(plenoscope, file, "--simulated"), defaultdict(list)
    assert len(tables["ratings"]) == 8 * 2 * 2
    assert {row["phase"] for row in tables["trials"]} == {"training", "opening", "test"}
    for row in tables["ratings"]:
        assert (row["simulated"], row["observer"][:9]) == ("yes", "simulated")
        scores[row["stimulus"]].append(int(row["score"]))
    assert np.mean(scores["harsh"]) < np.mean(scores["mild"]) - 1 < -1
    seconds = defaultdict(float)
    for row in tables["dwell"]:
        seconds[row["observer"], row["trial"]] += float(row["seconds"])
    trials = [row for row in tables["trials"] if row["phase"] == "test"]
    right = {(row["observer"], row["trial"]): float(row["seconds"]) for row in trials}
    assert seconds == pytest.approx(right, abs=1e-3)


def test_active_selection_starts_from_earlier_observers(tmp_path):
    file = save_study(tmp_path, described([9]), method="pc", pairs={"cap": 12})
    folder, quality = SessionFolder(file, simulated=True), lambda name: -int(name[1:] + "0") / 8 - 1
    simulate(
        folder, catalogue_of(file.study), 12, truth=lambda m, s, n: quality(n) if n[0] != "r" else 0
    )
    last = folder.sessions[-1]
    assert sum(win[4] for win in last.header.earlier) == 11 * 12
    assert SessionFile(last.path).header.earlier == []  # so that they can withdraw
    gaps = [
        abs(quality(t.left) - quality(t.right)) for t in last.trials if "reference" not in t.shown
    ]
    assert np.mean(gaps) < 2.8  # random pairs lie 4.2 JOD apart


def test_the_content_hash_is_the_documented_one(tmp_path):
    field = save_field(tmp_path, np.zeros((1, 2, 4, 4, 3)))
    file = hashlib.sha256(b"P6\n4 4\n255\n" + bytes(48)).hexdigest()
    text = json.dumps([["lf_0_0", "lf_0_1"], [file, file], {}, None])
    assert scene_hash(field) == hashlib.sha256(text.encode()).hexdigest()
    assert scene_hash(open_scene(tmp_path / "lf_0_0.ppm")) == file


def test_a_version_1_session_opens_whole_exports_and_resumes(tmp_path, plenoscope):
    shutil.copytree(HERE / "fixtures/session-v1", tmp_path, dirs_exist_ok=True)
    file = StudyFile(tmp_path / "study.toml")
    (session,) = SessionFolder(file, simulated=True).sessions
    assert differences(session.header.study, file.study) == []  # so no default has changed
    with closing(
        sqlite3.connect(HERE / "fixtures/session-v1/study.simulated" / session.path.name)
    ) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        stored = db.execute("SELECT stimulus, hash, button FROM votes ORDER BY trial").fetchall()
    tables = export(plenoscope, file, "--simulated")
    assert [(t["stimulus"], t["hash"], int(t["button"])) for t in tables["trials"]] == stored
    assert [len(tables[name]) for name in ("ratings", "pairs", "poses")] == [6, 1, 8]
    assert tables["runs"][0]["pixels_per_degree"].startswith("63.")
    planned = list(session.trials)
    SimulatedObserver(lambda *_: 0).sit(session)
    assert SessionFile(session.path).trials[: len(planned)] == planned
    assert len(session.votes) > len(stored)


def test_a_newer_format_is_refused_untouched(tmp_path):
    file = save_study(tmp_path, described([2]))
    path = take_part(file, catalogue_of(file.study)).path
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 2")
    before = path.read_bytes()
    assert "Upgrade" in SessionFolder(file).unreadable[0]
    assert path.read_bytes() == before


def test_a_file_with_damaged_text_does_not_stop_the_others(tmp_path):
    file = save_study(tmp_path, described([2]))
    session = take_part(file, catalogue_of(file.study))
    stamp = session.votes[0].time.encode()
    damaged = session.path.read_bytes().replace(stamp, b"\xff" + stamp[1:])
    session.path.with_stem("torn").write_bytes(damaged)
    (message,) = SessionFolder(file).unreadable
    assert "torn" in message and "damaged" in message
