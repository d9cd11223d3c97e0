"""The folder of a study's sessions: who has taken part, and which files belong together."""

import itertools
import uuid
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from ..errors import InputError, PlenoscopeError
from ..files import file_stem
from .cast import casts_of
from .records import Catalogue, Header, Intake, Tally
from .schedule import Schedule
from .store import SessionFile, utc_now
from .study_file import StudyFile, differences

Hashes = dict[tuple[str, str], str]  # by scene and stimulus; the stimulus "" is the scene's cameras


def hashes_in(catalogue: Catalogue) -> Hashes:
    return {
        (scene, name): value
        for scene, facts in catalogue.items()
        for name, value in (facts.hashes | {"": facts.cameras}).items()
    }


class SessionFolder:
    """Simulated sessions have a folder of their own."""

    def __init__(self, file: StudyFile, simulated: bool = False) -> None:
        self.file, self.simulated = file, simulated
        self.path = file.folder("simulated" if simulated else "sessions")
        self.sessions: list[SessionFile] = []  # the fullest first
        self.unreadable: list[str] = []  # messages
        for path in sorted(self.path.rglob("[!.]*.[sS][qQ][lL][iI][tT][eE]")):
            try:
                self.sessions.append(SessionFile(path))
            except InputError as error:
                self.unreadable.append(str(error))
        self.sessions.sort(key=lambda s: (-len(s.votes), s.header.started, len(s.path.name)))

    def find(self, observer: str, lab: str | None = None) -> list[SessionFile]:
        """An observer's files. The lab may be left out if only one has that code."""
        their_lab, code = Intake(observer=observer, lab=lab or "").who
        found = [s for s in self.sessions if s.header.intake.who[1] == code]
        found = [s for s in found if lab is None or s.header.intake.who[0] == their_lab]
        if len(labs := {s.header.intake.who[0]: s.header.intake.lab for s in found}) > 1:
            names = " and ".join(labs.values())
            raise PlenoscopeError(f"The labs {names} each have an observer {observer}. Add --lab.")
        return found

    def require(self, observer: str, lab: str | None = None) -> list[SessionFile]:
        if not (found := self.find(observer, lab)):
            known = ", ".join(dict.fromkeys(s.header.intake.observer for s in self.sessions))
            raise InputError(self.path, f"has no observer {observer}. It has {known or 'none'}.")
        return found

    def objection(self, session: SessionFile, hashes: Hashes) -> str | None:
        """Why a session's votes are not of this study as it is now."""
        header = session.header
        if header.simulated != self.simulated:
            return "its observer is simulated" if header.simulated else "its observer is real"
        if changes := differences(header.study, self.file.study):
            return f"the study has changed since it began ({_some(changes)})"
        changed = [
            f"{scene}/{name or 'cameras'}"
            for (scene, name), value in hashes_in(header.catalogue).items()
            if hashes.get((scene, name), value) != value
        ]
        return f"it was shown other content for {_some(changed)}" if changed else None

    def parted_from(self, hashes: Hashes) -> list[str]:
        """The sessions with votes that new ones could not be pooled with, and why."""
        own = [s for s in self.sessions if s.votes and s.header.simulated == self.simulated]
        return [f"{s.path.name}: {cause}" for s in own if (cause := self.objection(s, hashes))]

    def sorted_out(self, hashes: Hashes) -> tuple[list[SessionFile], list[str]]:
        """The sessions that count, and a message for each file that does not."""
        kept: dict[tuple[str, str], SessionFile] = {}
        messages = list(self.unreadable)
        for session in self.sessions:
            who, cause = session.header.intake.who, self.objection(session, hashes)
            if not cause and (first := kept.get(who)):
                if first.header.id != session.header.id:
                    cause = f"{first.path.name} has the same lab and observer, and got further"
                elif first.votes[: len(session.votes)] == session.votes:
                    cause = f"it is a copy of {first.path.name}"
                else:
                    cause = f"it and {first.path.name} are one session, continued in two places"
            if cause:
                messages.append(f"{session.path}: {cause}")
            else:
                kept[who] = session
        return sorted(kept.values(), key=lambda session: session.header.started), messages

    def counted(self, tell: Callable[[str], None]) -> list[SessionFile]:
        """The sessions to export or analyse. It tells of the others, and of unfinished ones."""
        sessions, left_out = self.sorted_out(self._current_hashes(tell))
        for message in left_out:
            tell(f"left out {message}")
        if not sessions:
            cure = "run `plenoscope study simulate`" if self.simulated else "add --simulated"
            causes = "".join(f"\n{message}" for message in left_out)
            raise InputError(
                self.path, f"has no session that counts. Copy some in, or {cure}.{causes}"
            )
        for session in (session for session in sessions if not session.is_finished):
            tell(f"the votes of {session.path.name} are included, though it is unfinished")
        return sessions

    def _current_hashes(self, tell: Callable[[str], None]) -> Hashes:
        """Of the stimuli on this disk. For those that are not, what most sessions were shown."""
        same = [s for s in self.sessions if not differences(s.header.study, self.file.study)]
        tally = Counter(pair for s in same for pair in hashes_in(s.header.catalogue).items())
        hashes, absent = dict(pair for pair, _ in reversed(tally.most_common())), []
        casts = casts_of(self.file)
        for scene, name in hashes:
            cast = casts[scene]
            try:
                hashes[scene, name] = cast.content_hash(name) if name else cast.cameras_hash()
            except InputError:
                absent.append(f"{scene}/{name or 'cameras'}")
        if absent:
            tell(f"sessions were compared only with each other for {_some(absent)}, not found here")
        return hashes

    def begin(self, intake: Intake, catalogue: Catalogue) -> SessionFile:
        """In the first slot that is free in the observer's lab."""
        if not all(intake.who):
            raise PlenoscopeError("Give an observer code and a lab.")
        if taken := self.find(intake.observer, intake.lab):
            raise InputError(taken[0].path, "has this code already. Resume it, or use another.")
        others = self.sorted_out(hashes_in(catalogue))[0]
        in_lab = [s.header for s in others if s.header.intake.who[0] == intake.who[0]]
        # Dealt as the lab's others were, even if families or the file's order were corrected since.
        study, slots = in_lab[0].study if in_lab else self.file.study, {h.slot for h in in_lab}
        header = Header(
            id=uuid.uuid4().hex,
            started=utc_now(),
            simulated=self.simulated,
            intake=intake,
            slot=next(slot for slot in itertools.count() if slot not in slots),
            source=self.file.text,
            study=study,
            catalogue=catalogue,
            earlier=_tallies(others) if study.method == "pc" else [],
        )
        trials = Schedule.of(header).advanced([], [])
        # With the id in it, no file from another machine can have the same name.
        name = f"{file_stem(intake.lab)}_{file_stem(intake.observer)}_{header.id[:8]}.sqlite"
        self.sessions.append(SessionFile.create(self.path / name, header, trials))
        return self.sessions[-1]

    def remove(self, session: SessionFile) -> None:
        try:
            for path in (session.path, Path(f"{session.path}-journal")):
                path.unlink(missing_ok=True)
        except OSError as error:
            message = f"cannot be deleted ({error.strerror}). Check its permissions."
            raise InputError(session.path, message) from error
        self.sessions.remove(session)


def _tallies(sessions: list[SessionFile]) -> list[Tally]:
    wins = Counter(trial.win_for(vote.stimulus) for s in sessions for trial, vote in s.answers)
    return [(*win, count) for win, count in wins.items()]


def _some(items: list[str]) -> str:
    return "; ".join(items[:3]) + (f"; and {len(items) - 3} more" if len(items) > 3 else "")
