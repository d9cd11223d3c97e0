"""Reads ratings, pairs and lists of stimuli from CSV files."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError
from ..tables import Row, read_table
from .votes import ANY, MODES, PAIRS, RATINGS, Key, Votes, table

MOST_VOTES = 2_000_000
_RATING = ("observer", "scene", "stimulus", "score")
_PAIR = ("observer", "scene", "a", "b", "choice")
_YES = ("1", "yes", "true", "1.0", "1,0")


class Spellings:
    """Names that differ only in letter case or spacing are one name, as it was first written."""

    def __init__(self) -> None:
        self._first: dict[tuple[str, str], str] = {}

    def __call__(self, kind: str, name: str) -> str:
        return self._first.setdefault((kind, folded(name)), name)


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def read_votes(paths: Iterable[Path | str]) -> Votes:
    """Each file holds ratings or pairs, as its header says."""
    paths = [Path(path) for path in paths]
    votes, spelt = Votes(title=", ".join(path.name for path in paths)), Spellings()
    ratings: list[list] = []
    pairs: list[list] = []
    labs: dict[str, set[str]] = defaultdict(set)
    modes: set[str] = set()
    unplaced: dict[str, Row] = {}  # an observer's first row with no lab
    for i, path in enumerate(paths):
        if any(path.resolve() == other.resolve() for other in paths[:i]):
            raise InputError(path, "is given twice, which would double its votes. Give it once.")
        before = len(ratings) + len(pairs)
        for row in read_table(path, _RATING, _PAIR):
            observer, scene = (spelt(kind, row.name(kind)) for kind in ("observer", "scene"))
            lab = spelt("lab", row.name("lab")) if row.cells.get("lab") else ""
            labs[observer].add(lab) if lab else unplaced.setdefault(observer, row)
            mode = folded(row.text("mode")) if "mode" in row.cells else ANY
            if mode not in (*MODES, ANY):
                raise row.mistake(f"mode is {row.text('mode')!r}. Write passive or interactive.")
            modes.add(mode)
            if ANY in modes and len(modes) > 1:
                raise row.mistake("some votes have a mode and others none. Give every file one.")
            start, dropped = [observer, lab, mode, scene], row.number("dropped") or 0
            votes.simulated |= row.cells.get("simulated", "").lower() in _YES
            if "choice" in row.cells:
                pairs.append([*start, *_pair(row, scene, spelt, votes), dropped])
            else:
                ratings.append([*start, *_rating(row, scene, spelt, votes), dropped])
            if len(ratings) + len(pairs) > MOST_VOTES:
                raise InputError(path, f"brings the votes over {MOST_VOTES:,}. Split the study.")
        if len(ratings) + len(pairs) == before:
            votes.notes.append(f"{path.name} has no votes.")
    if not (ratings or pairs):
        raise InputError(paths[0], "has no votes below its header. Export it again.")

    for observer, row in unplaced.items():
        if len(labs[observer]) != 1 and any(labs.values()):
            raise row.mistake("has no lab, and other rows do not say which. Fill it in.")
    if shared := [observer for observer, own in labs.items() if len(own) > 1]:
        votes.notes.append(
            f"Codes in several labs, taken as different people: {len(shared)}, such as {shared[0]}."
        )
    for vote in (*ratings, *pairs):
        own = labs[vote[0]]
        vote[1] = vote[1] or next(iter(own), ANY)
        vote[0] = f"{vote[1]}/{vote[0]}" if len(own) > 1 else vote[0]  # two people with one code
    votes.ratings, votes.pairs = table(RATINGS, ratings), table(PAIRS, pairs)
    return votes


def _rating(row: Row, scene: str, spelt: Spellings, votes: Votes) -> tuple[str, float]:
    name = spelt(f"in {scene}", row.name("stimulus"))
    row.text("score")
    _note_family(row, "family", (scene, name), spelt, votes)
    marked = row.cells.get("is_reference", "").lower() in _YES
    if marked and (known := votes.references.setdefault(scene, name)) != name:
        raise row.mistake(f"makes {name} a reference beside {known}. Keep one in a scene.")
    return name, row.number("score") or 0.0


def _pair(row: Row, scene: str, spelt: Spellings, votes: Votes) -> tuple[str, str]:
    """The winner and the loser."""
    a, b = (spelt(f"in {scene}", row.name(side)) for side in "ab")
    if a == b:
        raise row.mistake(f"compares {a} with itself. Remove the row.")
    for column, name in ("family_a", a), ("family_b", b):
        _note_family(row, column, (scene, name), spelt, votes)
    choice = row.name("choice")
    by_name, by_side = (
        {x: True, y: False}.get(folded(choice)) for x, y in ((folded(a), folded(b)), "ab")
    )
    if choice not in ("a", "b") and {by_name, by_side} == {True, False}:
        raise row.mistake(f"choice {choice} is a name and a column. Write a or b, for the column.")
    if (first := by_name if by_side is None else by_side) is None:
        raise row.mistake(f"choice is {choice!r}. Write a or b, for the better one.")
    return (a, b) if first else (b, a)


def _note_family(row: Row, column: str, key: Key, spelt: Spellings, votes: Votes) -> None:
    if row.cells.get(column):
        family = spelt("family", row.name(column))
        if (known := votes.families.setdefault(key, family)) != family:
            raise row.mistake(f"puts {key[1]} in {family}, but it was in {known}. Correct one.")


def add_stimuli(votes: Votes, path: Path | str) -> None:
    """Takes `family` and `bpp` from a table of stimuli, in place of what the votes say."""
    rated = zip(votes.ratings["scene"], votes.ratings["stimulus"], strict=True)
    paired = (zip(votes.pairs["scene"], votes.pairs[c], strict=True) for c in ("winner", "loser"))
    known = {(folded(s), folded(n)): (s, n) for s, n in set(rated).union(*paired)}
    spelt, found = Spellings(), set()
    for row in read_table(Path(path), ("scene", "stimulus")):
        if not (key := known.get((folded(row.name("scene")), folded(row.name("stimulus"))))):
            continue
        if key in found:
            raise row.mistake(f"lists {key[1]} a second time. Remove one row.")
        found.add(key)
        if row.cells.get("family"):
            votes.families[key] = spelt("family", row.name("family"))
        if (bpp := row.number("bpp")) and bpp > 0:
            votes.bpp[key] = bpp
    if not found:
        example = ", ".join(min(known.values()))
        raise InputError(path, f"names no stimulus that has votes, such as {example}. Match them.")
