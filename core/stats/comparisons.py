"""One scene's pairwise votes, observer by observer, and the scale that any mix of them gives."""

from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .fit import fit_scores, reached

_CHUNK = 1 << 22  # counts held at a time


class Comparisons:
    """Within an observer, the higher rating wins a vote and equal ones give half a vote each.
    A direct answer takes the place of such a tie.
    """

    def __init__(
        self,
        ratings: np.ndarray,  # (O, N), NaN where there is none
        answers: np.ndarray,  # (V, 3) observer, winner, loser
        reference: int | None,
        prior: bool,
    ) -> None:
        observers, self.count = ratings.shape
        who, winner, loser = answers.T
        codes = np.minimum(winner, loser) * self.count + np.maximum(winner, loser)
        rated = np.isfinite(ratings).any(axis=0)
        used = np.union1d(codes, np.flatnonzero(np.triu(np.outer(rated, rated), 1)))
        self.a, self.b = np.divmod(used, self.count)
        gaps = ratings[:, self.a] - ratings[:, self.b]
        self.totals, self.wins = np.isfinite(gaps) * 1.0, np.nan_to_num((np.sign(gaps) + 1) / 2)
        column = np.searchsorted(used, codes)
        tied = gaps[who, column] == 0
        self.totals[who[tied], column[tied]] = self.wins[who[tied], column[tied]] = 0
        np.add.at(self.totals, (who, column), 1)
        np.add.at(self.wins, (who, column), winner < loser)
        self._prior, self._everyone = prior, np.ones((1, observers))
        self.has_reference = reference is not None and reference in (*self.a, *self.b)
        self.anchor = reference if reference is not None and self.has_reference else self._hub()

    def _hub(self) -> int:
        """Without a reference: a stimulus of the largest part that can be scaled."""
        wins, totals = self.wins.sum(axis=0), self.totals.sum(axis=0)
        ends = np.r_[self.a, self.b], np.r_[self.b, self.a]
        links = np.r_[totals, totals] if self._prior else np.r_[wins, totals - wins]
        graph = coo_array((links, ends), (self.count, self.count)).tocsr()
        graph.eliminate_zeros()
        parts = connected_components(graph, connection="strong")[1]
        return int(np.argmax(parts == np.bincount(parts).argmax()))

    @cached_property
    def _whole(self) -> np.ndarray:
        return self._fitted(self._everyone, np.zeros(self.count))[0]

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """(B, N) JOD for (B, O) weights. The reference is 0 or, without one, the mean is."""
        start = np.nan_to_num(self._whole) if len(weights) > 1 else np.zeros(self.count)
        step = max(1, _CHUNK // max(1, len(self.a)))
        parts = [
            self._fitted(weights[at : at + step], start) for at in range(0, len(weights), step)
        ]
        scores = np.concatenate(parts)
        if self.has_reference or not (scaled := np.isfinite(scores).any(axis=0)).any():
            return scores
        return scores - scores[:, scaled].mean(axis=1, keepdims=True)

    def _fitted(self, weights: np.ndarray, start: np.ndarray) -> np.ndarray:
        counts = weights @ self.wins, weights @ self.totals
        return fit_scores(self.a, self.b, *counts, self.anchor, start, self._prior)

    def doubts(self, weights: np.ndarray) -> list[str]:
        """For each stimulus, why its score is no ordinary one; empty if it is."""
        given = self.a, self.b, weights @ self.wins, weights @ self.totals, self.count, self.anchor
        linked, bounded = reached(*given, True), reached(*given, False)
        anchor = "the reference" if self.has_reference else "the rest"
        cure = "so the prior sets the distance" if self._prior else "so no score is finite"
        return [
            ""
            if both
            else f"unanimous votes part it from {anchor}, {cure}"
            if one
            else f"not connected to {anchor} by any comparison"
            for one, both in zip(linked, bounded, strict=True)
        ]
