"""Metrics as another package would plug them in. Each call leaves a line in $CALLS."""

import os
import time
from pathlib import Path

import numpy as np

from plenoscope.core.metrics import Metric, Needs, Scale, Score

SCALE = Scale.linear(0, 0.5)


def gap(reference, test, mask):
    with Path(os.environ["CALLS"]).open("a") as file:
        print(os.getpid(), file=file)
    errors = np.abs(reference.to_float() - test.to_float()).mean(axis=2)
    return Score(errors.mean(), errors)


def dawdle(reference, test, mask):
    """For as long as a file named `hold` exists, and at least $DAWDLE seconds."""
    score = gap(reference, test, mask)
    time.sleep(float(os.environ.get("DAWDLE", 0)))
    while Path(os.environ["CALLS"]).with_name("hold").exists():
        time.sleep(0.02)
    return score


def touchy(reference, test, mask):
    value = gap(reference, test, mask).value
    if value > 0.08:
        raise ZeroDivisionError("too harsh")
    return value


def crash(reference, test, mask):
    return os._exit(7) if gap(reference, test, mask).value > 0.08 else 0.01


GAP = Metric("gap", "Gap", "The mean absolute error.", SCALE, gap, map="Gap")
SLOW = Metric("slow", "Slow", "The same, slowly.", SCALE, dawdle, map="Slow gap", slow=True)
TOUCHY = Metric("touchy", "Touchy", "Fails on large errors.", SCALE, touchy)
CRASH = Metric("crash", "Crash", "Dies of large errors.", SCALE, crash, slow=True)
UNREADY = Metric("unready", "Unready", "Lacks it.", SCALE, gap, needs=Needs(packages=("absent",)))
