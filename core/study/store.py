"""A session's SQLite file. Each change is one transaction, which is on the disk when it returns.

The journal is a rollback journal, not a write-ahead log, so that the one file holds every vote and
can lie in a shared folder.
"""

import datetime
import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from ..errors import InputError
from ..files import replacing
from .records import Header, Seen, Setup, Trial, Vote

FORMAT = 1
_APPLICATION = 0x506C656E  # "Plen"
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE session (key TEXT PRIMARY KEY, value TEXT NOT NULL);  -- values are JSON
CREATE TABLE runs (number INTEGER PRIMARY KEY, started TEXT NOT NULL, setup TEXT NOT NULL);
CREATE TABLE trials (
    number INTEGER PRIMARY KEY, sitting INTEGER, rest INTEGER, mode TEXT, stage INTEGER,
    task TEXT, phase TEXT, scene TEXT, left_side TEXT, right_side TEXT);
CREATE TABLE votes (
    trial INTEGER PRIMARY KEY, run INTEGER, time TEXT, button INTEGER, stimulus TEXT, hash TEXT,
    score INTEGER, seconds REAL, waited REAL, restarts INTEGER, movement REAL, hold INTEGER,
    beat INTEGER, dropped INTEGER, late INTEGER);
CREATE TABLE logs (
    trial INTEGER PRIMARY KEY,
    intervals TEXT,  -- JSON: seconds from swap to swap
    poses TEXT);  -- JSON: [time, delay, stop, x, y, z] for each change of pose
"""


def utc_now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")


class SessionFile:
    """Reads the header, trials and votes at once. No connection stays open between calls."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._durable = True
        with self._transaction("DEFERRED") as db:
            if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
                raise InputError(path, "is not a session file. Move it out of this folder.")
            if (version := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                raise InputError(path, f"has the newer format {version}. Upgrade Plenoscope.")
            try:
                fields = db.execute("SELECT key, value FROM session")
                self.header = Header.model_validate({k: json.loads(v) for k, v in fields})
                runs = db.execute("SELECT started, setup FROM runs ORDER BY number").fetchall()
                self.run_starts: list[str] = [started for started, _ in runs]
                self.runs = [Setup.model_validate_json(setup) for _, setup in runs]
            except (ValidationError, json.JSONDecodeError) as error:
                raise InputError(path, "is damaged. Copy it from its lab again.") from error
            self.trials = list(map(Trial._make, db.execute("SELECT * FROM trials ORDER BY number")))
            self.votes = list(map(Vote._make, db.execute("SELECT * FROM votes ORDER BY trial")))
        answered = [trial.number for trial in self.trials[: len(self.votes)]]
        if [vote.trial for vote in self.votes] != answered:
            raise InputError(path, "has votes that match no trial. Copy it from its lab again.")
        self._durable = not self.header.simulated

    @classmethod
    def create(cls, path: Path, header: Header, trials: Sequence[Trial]) -> Self:
        """It appears whole, or not at all."""
        with replacing(path) as scratch:
            try:
                with closing(sqlite3.connect(scratch)) as db, db:
                    db.executescript(f"BEGIN; {_SCHEMA}")
                    fields = header.model_dump(mode="json").items()
                    _insert(db, "session", [(key, json.dumps(value)) for key, value in fields])
                    _insert(db, "trials", trials)
            except sqlite3.Error as error:
                raise _failure(path, error) from error
        _sync_folder(path.parent)
        return cls(path)

    @property
    def is_finished(self) -> bool:
        return len(self.votes) == len(self.trials)

    @property
    def answers(self) -> list[tuple[Trial, Vote]]:
        """Those that count: neither practice nor opening trials."""
        pairs = zip(self.trials, self.votes, strict=False)
        return [(trial, vote) for trial, vote in pairs if trial.phase == "test"]

    def add_run(self, setup: Setup) -> None:
        with self._transaction() as db:
            _insert(db, "runs", [(len(self.runs) + 1, now := utc_now(), setup.model_dump_json())])
        self.run_starts.append(now)
        self.runs.append(setup)

    def add_vote(
        self, vote: Vote, intervals: list[float], poses: list[Seen], trials: list[Trial]
    ) -> None:
        """`trials` is the whole plan as this vote leaves it."""
        known = self.trials
        changed = [t for i, t in enumerate(trials) if i >= len(known) or t is not known[i]]
        log = (json.dumps(values, separators=(",", ":")) for values in (intervals, poses))
        with self._transaction() as db:
            _insert(db, "votes", [vote])
            _insert(db, "logs", [(vote.trial, *log)])
            _insert(db, "trials", changed, "REPLACE")
            if vote.trial == len(trials):  # other observers' votes are not kept beyond their use
                db.execute("PRAGMA secure_delete = ON")
                _insert(db, "session", [("earlier", "[]")], "REPLACE")
        self.votes.append(vote)
        self.trials = trials

    def logs(self) -> dict[int, tuple[list[float], list[Seen]]]:
        """Each answered trial's intervals and poses, by its number."""
        with self._transaction("DEFERRED") as db:
            rows = db.execute("SELECT * FROM logs").fetchall()
        return {
            trial: (json.loads(intervals), list(map(Seen._make, json.loads(poses))))
            for trial, intervals, poses in rows
        }

    @contextmanager
    def _transaction(self, kind: str = "IMMEDIATE") -> Iterator[sqlite3.Connection]:
        # Writable even to read, so that SQLite can undo a write that a crash cut short.
        address = f"{self.path.absolute().as_uri()}?mode=rw"
        try:
            with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as db:
                db.execute("PRAGMA trusted_schema = OFF")
                db.execute(f"PRAGMA synchronous = {'EXTRA' if self._durable else 'OFF'}")
                db.execute("PRAGMA fullfsync = ON")
                db.execute(f"BEGIN {kind}")
                yield db
                _commit(db)
        except sqlite3.Error as error:
            raise _failure(self.path, error) from error


def _commit(db: sqlite3.Connection) -> None:
    try:
        db.execute("COMMIT")
    except sqlite3.OperationalError as error:
        # Some shared disks cannot sync a folder. That step comes last, so the change has been made.
        if error.sqlite_errorcode != sqlite3.SQLITE_IOERR_DIR_FSYNC:
            raise


def _sync_folder(path: Path) -> None:
    """So that a new file's name also outlasts a power cut, where the disk can do that."""
    with suppress(OSError):
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _insert(
    db: sqlite3.Connection, table: str, rows: Sequence[Sequence[object]], verb: str = "INSERT"
) -> None:
    if rows:
        db.executemany(f"{verb} INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)


def _failure(path: Path, error: sqlite3.Error) -> InputError:
    if isinstance(error, sqlite3.IntegrityError):
        return InputError(path, "is being run in another window. Close one of the two.")
    # Without a code it is Python's own, about text that does not decode.
    if isinstance(error, sqlite3.OperationalError) and hasattr(error, "sqlite_errorcode"):
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return InputError(path, "is locked by another program. Close it there, and try again.")
        remedy = "Check that its disk is there, has room, and can be written to."
        return InputError(path, f"cannot be used ({error}). {remedy}")
    return InputError(path, f"is damaged or not a session ({error}). Copy it from its lab again.")
