"""Scaling against sureal, and the whole report, on Adhikarla et al.'s 26,580 pairs."""

import contextlib
import io
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import data, median_seconds, row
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


def report(votes: Path, out: Path) -> None:
    command = sys.executable, "-m", "plenoscope.viewer.cli", "analyse", votes, "--out", out
    subprocess.run(command, check=True, capture_output=True)


def main() -> None:
    path = data("votes/light-field-pairs/votes.csv")
    votes = read_votes([path])
    panel = Panel(votes)
    wins = np.zeros((len(panel.keys),) * 2)
    np.add.at(wins, tuple(panel.answers["all"][:, 1:].T), 1)
    scenes = [wins[span, span] for span in panel.spans.values()]
    gap = max(np.abs(ours(counts) - theirs(counts)).max() for counts in scenes)
    everyone = np.ones(len(panel.observers), bool)
    times = {
        "sureal, from the counts": median_seconds(lambda: list(map(theirs, scenes)), 3),
        "ours, from the counts": median_seconds(lambda: list(map(ours, scenes)), 21),
        "ours, from the votes": median_seconds(
            lambda: Panel(votes, prior=False).score("all", everyone), 9
        ),
    }
    row(f"14 scenes, no prior; {gap:.4f} JOD apart", "ms", "times faster")
    for name, seconds in times.items():
        row(f"  {name}", f"{1000 * seconds:.1f}", f"{max(times.values()) / seconds:.0f}")

    row("The whole command: 1,000 resamples, with the prior", "s", "times as long")
    with tempfile.TemporaryDirectory() as folder:
        table, larger = pd.read_csv(path), Path(folder) / "votes.csv"
        copies = (table.assign(observer=table["observer"] + f"-{i}") for i in range(10))
        pd.concat(copies).to_csv(larger, index=False)
        seconds = [median_seconds(partial(report, f, Path(folder)), 3) for f in (path, larger)]
    for name, own in zip(("26,580 votes", "ten times the observers"), seconds, strict=True):
        row(f"  {name}", f"{own:.1f}", f"{own / seconds[0]:.1f}")


if __name__ == "__main__":
    main()
