"""Votes as arrays, and the scores that any weighting of the observers gives.

Screening, resampling, labs, halves and leaving one out are all such weightings.
"""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from ..errors import PlenoscopeError
from ..formats.pictures import natural_order
from .comparisons import Comparisons
from .vote_tables import folded
from .votes import ANY, Key, Votes

_MOST_IN_A_SCENE = 501  # where scores come from pairs
_MOST_CELLS = 20_000_000  # observers times stimuli
_REFERENCE = re.compile(r"ref(erence)?([-_ ]?0)?")


class Panel:
    """Observers (O) and stimuli (S) are in the order of their names, whatever that of the rows."""

    def __init__(
        self, votes: Votes, reference: str | None = None, prior: bool = True, stage_two: bool = True
    ) -> None:
        rated, paired = votes.ratings, votes.pairs
        if rated.empty and paired.empty:
            raise PlenoscopeError("There are no votes that count yet. Run more of the study.")
        self.votes, self.prior, self.reference = votes, prior, reference
        fused = votes.method == "dscs+pc" or not (rated.empty or paired.empty)
        self.kind = "hybrid" if fused else "pairs" if rated.empty else "ratings"
        self.unit = "MOS" if self.kind == "ratings" else "JOD"
        both = [frame for frame in (rated, paired) if not frame.empty]
        labs = {o: lab for f in both for o, lab in set(zip(f["observer"], f["lab"], strict=True))}
        self.observers = sorted(labs, key=natural_order)
        self.labs = np.array([labs[observer] for observer in self.observers])
        self.modes: list[str] = sorted({m for f in both for m in f["mode"].unique()}, reverse=True)
        self._list_stimuli()
        if len(self.observers) * len(self.keys) > _MOST_CELLS:
            raise PlenoscopeError(
                f"Observers times stimuli exceed {_MOST_CELLS:,}. Split the study."
            )

        self.ratings: dict[str, np.ndarray] = {}  # (O, S) means of any repeats; NaN for none
        self.answers: dict[str, np.ndarray] = {}  # (V, 3) observer, winner, loser
        self.seen: dict[str, np.ndarray] = {}  # (O, S) bool
        self._scenes: dict[str, dict[str, Comparisons]] = {}
        for mode in self.modes:
            self._take(
                mode,
                rated.loc[rated["mode"] == mode],
                paired.loc[paired["mode"] == mode],
                stage_two,
            )

    def _list_stimuli(self) -> None:
        votes, names = self.votes, defaultdict(set)
        for frame, column in (
            (votes.ratings, "stimulus"),
            (votes.pairs, "winner"),
            (votes.pairs, "loser"),
        ):
            for scene, name in set(zip(frame["scene"], frame[column], strict=True)):
                names[scene].add(name)
        # On a comparison scale the reference is never rated, but stands at 0.
        self.implied = self.kind == "hybrid" and (
            votes.method == "dscs+pc" or bool((votes.ratings["score"] < 0).any())
        )
        self.references = {scene: self._reference_in(scene, names[scene]) for scene in names}
        if self.reference and not any(self.references.values()):
            raise PlenoscopeError(
                f"No scene has a stimulus named {self.reference}. Check --reference."
            )
        self.keys: list[Key] = []
        self.spans: dict[str, slice] = {}
        for scene in sorted(names, key=natural_order):
            own = self.references[scene]
            ordered = [own] * bool(own) + sorted(names[scene] - {own}, key=natural_order)
            if self.kind != "ratings" and len(ordered) > _MOST_IN_A_SCENE:
                raise PlenoscopeError(f"{scene} has over {_MOST_IN_A_SCENE} stimuli. Split it.")
            self.spans[scene] = slice(len(self.keys), len(self.keys) + len(ordered))
            self.keys += [(scene, name) for name in ordered]
        self.tested = np.array([name != self.references[scene] for scene, name in self.keys])
        unknown = "unknown" if votes.families else ANY
        families = [votes.families.get(key, unknown) for key in self.keys]
        self.families = np.where(self.tested, families, "reference")

    def _reference_in(self, scene: str, names: set[str]) -> str:
        """Empty if it has none."""
        if self.reference:
            found = [name for name in names if folded(name) == folded(self.reference)]
        else:
            found = [name for name in names if name == self.votes.references.get(scene)]
            found = found or [name for name in names if _REFERENCE.fullmatch(folded(name))]
        if len(found) > 1:
            raise PlenoscopeError(f"{scene} has several references. Name one with --reference.")
        return found[0] if found else (self.reference or "reference") * self.implied

    def _take(self, mode: str, rated: pd.DataFrame, paired: pd.DataFrame, stage_two: bool) -> None:
        who = {name: i for i, name in enumerate(self.observers)}
        what = {key: i for i, key in enumerate(self.keys)}

        def indices(frame: pd.DataFrame, *columns: str) -> np.ndarray:
            scenes = frame["scene"].tolist()
            found = [
                [what[key] for key in zip(scenes, frame[c].tolist(), strict=True)] for c in columns
            ]
            return np.array([[who[name] for name in frame["observer"].tolist()], *found], np.int64)

        sums, counts = np.zeros((2, len(who), len(what)))
        places = tuple(indices(rated, "stimulus"))
        np.add.at(sums, places, rated["score"].to_numpy(float))
        np.add.at(counts, places, 1)
        ratings = self.ratings[mode] = sums / np.where(counts, counts, np.nan)
        answers = self.answers[mode] = indices(paired, "winner", "loser").T
        seen = self.seen[mode] = counts > 0
        seen[answers[:, :1], answers[:, 1:]] = True
        self._scenes[mode] = {}
        for scene, span in self.spans.items() if self.kind != "ratings" else ():
            own, has_reference = ratings[:, span].copy(), bool(self.references[scene])
            if self.implied:
                implied = np.isnan(own[:, 0]) & np.isfinite(own).any(axis=1)
                own[implied, 0], seen[implied, span.start] = 0, True
            inside = (answers[:, 1] >= span.start) & (answers[:, 1] < span.stop) & stage_two
            local = answers[inside] - (0, span.start, span.start)
            self._scenes[mode][scene] = Comparisons(
                own, local, 0 if has_reference else None, self.prior
            )

    def scores(self, mode: str, weights: np.ndarray) -> np.ndarray:
        """(B, S) for (B, O) weights; NaN where they give none."""
        weights = np.asarray(weights, float)
        if self.kind != "ratings":
            return np.hstack([scene.scores(weights) for scene in self._scenes[mode].values()])
        counts = weights @ self.seen[mode]
        return weights @ np.nan_to_num(self.ratings[mode]) / np.where(counts, counts, np.nan)

    def score(self, mode: str, observers: np.ndarray) -> np.ndarray:
        """(S,) from the observers that an (O,) bool marks."""
        return self.scores(mode, observers[None])[0]

    def doubts(self, mode: str, observers: np.ndarray) -> list[str]:
        if self.kind == "ratings":
            return [""] * len(self.keys)
        return [d for scene in self._scenes[mode].values() for d in scene.doubts(observers * 1.0)]

    def unanchored(self, mode: str) -> list[str]:
        """The scenes whose mean is 0, for want of a reference."""
        scenes = self._scenes[mode].items()
        return [name for name, scene in scenes if len(scene.a) and not scene.has_reference]

    def took(self, mode: str) -> np.ndarray:
        """(O,) bool: who voted in this mode."""
        return np.asarray(self.seen[mode].any(axis=1))
