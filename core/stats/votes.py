"""Votes, from any source, in the one form that the analysis takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

RATINGS = ["observer", "lab", "mode", "scene", "stimulus", "score", "dropped"]
PAIRS = ["observer", "lab", "mode", "scene", "winner", "loser", "dropped"]
DWELL = ["observer", "scene", "stimulus", "view", "seconds"]
MODES = ("passive", "interactive")
ANY = "all"  # the mode, lab or family where none is given

Key = tuple[str, str]  # scene and stimulus


def table(columns: Sequence[str], rows: list | None = None) -> pd.DataFrame:
    return pd.DataFrame(rows or [], columns=pd.Index(columns))


@dataclass
class Votes:
    ratings: pd.DataFrame = field(default_factory=lambda: table(RATINGS))
    pairs: pd.DataFrame = field(default_factory=lambda: table(PAIRS))
    families: dict[Key, str] = field(default_factory=dict)
    bpp: dict[Key, float] = field(default_factory=dict)
    references: dict[str, str] = field(default_factory=dict)  # by scene, where the source says
    dwell: pd.DataFrame = field(default_factory=lambda: table(DWELL))  # in interactive trials
    grids: dict[str, list[list[str]]] = field(default_factory=dict)  # each scene's views, in rows
    title: str = "Votes"
    method: str = ""  # a study's
    simulated: bool = False
    notes: list[str] = field(default_factory=list)
