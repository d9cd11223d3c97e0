"""Simulated observers, who drive the real state machine on a clock of their own."""

import math
from collections.abc import Callable
from importlib import metadata

import numpy as np

from ..stats.thurstone import SIGMA
from .assignment import generator
from .folder import SessionFolder
from .methods import REFERENCE, Mode
from .records import Catalogue, Intake, Setup, Trial
from .session import Session
from .store import SessionFile

Truth = Callable[[Mode, str, str], float]  # of a mode, a scene and a stimulus: its quality in JOD

_STEP = 1.5  # JOD between neighbouring labels of a rating scale


def truth_from_likeness(catalogue: Catalogue) -> Truth:
    """Invented from a rough SSIM. It says nothing of what people would see."""
    return lambda _, scene, name: (
        0 if name == REFERENCE else -10 * math.sqrt(max(0, 1 - catalogue[scene].likeness[name]))
    )


class SimulatedObserver:
    """Thurstone's observer, with a way of using the scale. What they do follows from the trial."""

    def __init__(self, truth: Truth, *seed: object) -> None:
        self.now = 0.0
        self._truth, self._seed = truth, seed
        self._gain = math.exp(generator(*seed).normal(0, 0.15))

    def sit(self, file: SessionFile, voted: Callable[[Trial], None] = lambda trial: None) -> None:
        """Every sitting that is left."""
        setup = Setup(version=metadata.version("plenoscope"), screen="simulated")
        while not file.is_finished:
            session = Session(file, setup, lambda: self.now)
            while not session.is_over:
                self.now = max(self.now, session.ready_at)
                if session.notice:
                    session.proceed()
                else:
                    voted(self.answer(session))

    def answer(self, session: Session) -> Trial:
        trial, watching = session.trial, session.watching
        assert watching
        rng, beat = generator(*self._seed, trial.number), watching.pace.beat * watching.pace.period
        phase, speed = rng.uniform(0, math.tau), rng.uniform(0.4, 0.8)
        thinking = round(rng.uniform(0.3, 2) / beat)  # swaps after voting unlocks
        while thinking > 0 or not session.can_vote:
            asked = None
            if watching.steering and watching.swaps:
                angle, reach = phase + 1.3 * beat * len(watching.swaps), speed * beat
                watching.steering.drag(reach * math.cos(angle), reach * math.sin(angle))
                asked = self.now - beat / 2
            session.swapped(watching.due, asked)
            self.now += beat
            thinking -= session.can_vote
        session.vote(self._button(trial, len(session.study.task(trial.stage).labels), rng))
        return trial

    def _button(self, trial: Trial, buttons: int, rng: np.random.Generator) -> int:
        left, right = (self._truth(trial.mode, trial.scene, n) for n in (trial.shown * 2)[:2])
        if trial.task == "pc":
            return 1 + (right - left + rng.normal(0, SIGMA) > 0)
        if trial.task == "dscs":
            middle, quality = (buttons + 1) / 2, right - left
        else:
            middle, quality = buttons, self._truth(trial.mode, trial.scene, trial.rated)
        felt = self._gain * (quality + rng.normal(0, SIGMA / 2))
        return min(max(round(middle + felt / _STEP), 1), buttons)


def simulate(
    folder: SessionFolder,
    catalogue: Catalogue,
    observers: int,
    labs: int = 1,
    truth: Truth | None = None,
    seed: int = 0,
    progress: Callable[[int], None] = lambda done: None,
) -> None:
    """Replaces the folder's simulated sessions."""
    if not folder.simulated:
        raise ValueError("simulated observers need SessionFolder(file, simulated=True)")
    for session in [session for session in folder.sessions if session.header.simulated]:
        folder.remove(session)
    for i in range(observers):
        intake = Intake(observer=f"simulated-{i + 1:03d}", lab=f"simulated-lab-{i % labs + 1}")
        observer = SimulatedObserver(truth or truth_from_likeness(catalogue), seed, i)
        observer.sit(folder.begin(intake, catalogue))
        progress(i + 1)
