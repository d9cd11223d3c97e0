"""How many simulated pairs active selection needs for the error that random selection reaches."""

import csv
from collections import defaultdict
from functools import partial

import numpy as np
from common import data, median_seconds, row
from scipy.special import ndtr

from plenoscope.core.stats.thurstone import SIGMA, posterior
from plenoscope.core.study.active import SPREAD, best_pair

STIMULI = 25  # with the reference
EACH = 25  # pairs of this scene for one observer, who sees none twice
STEP, BUDGETS = 25, (300, 1250)  # 1,250 pairs are 50 observers
RUNS = 56


def errors(truth: np.ndarray, active: bool, rng: np.random.Generator) -> list[float]:
    """The mean squared error against the reference, in JOD², after every STEP pairs."""
    wins, found = np.zeros((STIMULI, STIMULI)), []
    for trial in range(BUDGETS[-1]):
        if trial % EACH == 0:
            allowed = np.triu(np.ones_like(wins, bool), 1)
        a, b = best_pair(wins, allowed, rng) if active else rng.choice(np.argwhere(allowed))
        allowed[a, b] = False
        wins[(a, b) if rng.random() < ndtr((truth[a] - truth[b]) / SIGMA) else (b, a)] += 1
        if (trial + 1) % STEP == 0:
            scores = posterior(wins, SPREAD)[0]
            found.append(np.mean((scores - scores[0] - truth)[1:] ** 2))
    return found


def main() -> None:
    rng, real = np.random.default_rng(0), defaultdict(list)
    with data("votes/light-field-pairs/expected_scale.csv").open() as file:
        for line in sorted(csv.DictReader(file), key=lambda line: line["is_anchor"] != "1"):
            real[line["scene"]].append(float(line["pwcmp_gaussian_jod"]))
    cases = {"14 real light-field scales": [*real.values()] * (RUNS // len(real))}
    for span in (2, 5, 10):
        scores = -rng.uniform(0, span, (RUNS, STIMULI - 1))
        cases[f"uniform over {span} JOD"] = [[0, *others] for others in scores]
    row("Pairs for one scene of 25", "random", "RMSE, JOD", "active", "share")
    for name, truths in cases.items():
        random, active = (
            np.sqrt(np.mean([errors(np.array(truth), way, rng) for truth in truths], axis=0))
            for way in (False, True)
        )
        for budget in BUDGETS:
            goal = random[budget // STEP - 1]
            above = np.flatnonzero(active > goal)  # from here on, it stays below
            needed = STEP * (above[-1] + 2)
            row(f"  {name}", str(budget), f"{goal:.2f}", str(needed), f"{needed / budget:.0%}")
    for count in (25, 150):
        wins = rng.poisson(0.5, (count, count)) * (1 - np.eye(count))
        seconds = median_seconds(partial(best_pair, wins, wins >= 0, rng), 9)
        row(f"  choosing among {count} stimuli, ms", f"{1000 * seconds:.1f}")


if __name__ == "__main__":
    main()
