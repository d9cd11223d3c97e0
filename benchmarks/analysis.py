"""Scaling against sureal, and the whole report, on Adhikarla et al.'s 26,580 pairs."""

import contextlib
import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import command, cost, data, line, median_seconds
from sureal.pc_subjective_model import ThurstoneMlePairedCompSubjectiveModel as Sureal

from plenoscope.core.stats.fit import fit_scores
from plenoscope.core.stats.panel import Panel
from plenoscope.core.stats.thurstone import SIGMA
from plenoscope.core.stats.vote_tables import read_votes


def ours(counts: np.ndarray) -> np.ndarray:
    a, b = np.nonzero(np.triu(counts + counts.T))
    totals = (counts + counts.T)[a, b]
    return fit_scores(a, b, counts[a, b][None], totals[None], 0, np.zeros(len(counts)), False)[0]


def theirs(counts: np.ndarray) -> np.ndarray:
    with contextlib.redirect_stdout(io.StringIO()):
        scores = Sureal.resolve_model(counts)[0]
    return SIGMA * (scores - scores[0])


def main() -> None:
    path = data("votes/light-field-pairs/votes.csv")
    votes = read_votes([path])
    panel = Panel(votes)
    wins = np.zeros((len(panel.keys),) * 2)
    np.add.at(wins, tuple(panel.answers["all"][:, 1:].T), 1)
    scenes = [wins[span, span] for span in panel.spans.values()]
    gap = max(np.abs(ours(counts) - theirs(counts)).max() for counts in scenes)
    everyone = np.ones(len(panel.observers), bool)
    assert gap < 0.01  # JOD
    own = cost(lambda: Panel(votes, prior=False).score("all", everyone), 9)
    line(
        "Scaling 26,580 pairs from the table of votes",
        own,
        "sureal, from counts",
        median_seconds(lambda: list(map(theirs, scenes)), 1),
    )
    with tempfile.TemporaryDirectory() as folder:
        table, larger = pd.read_csv(path), Path(folder) / "votes.csv"
        copies = (table.assign(observer=table["observer"] + f"-{i}") for i in range(10))
        pd.concat(copies).to_csv(larger, index=False)
        small, large = (command("analyse", file, "--out", folder) for file in (path, larger))
    line("`analyse`, ten times those votes, 1,000 resamples", large, "26,580 votes", small.seconds)


if __name__ == "__main__":
    main()
