"""The one training loop."""

import importlib
import math
import shutil
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....core.errors import PlenoscopeError
from ....core.parallel import stream
from ....core.progress import NEWS, Progress
from ...splats import cuda
from ...splats.backward import GEOMETRY, MEAN, OPACITY, QUAT, SCALE
from .density import Clearance, refined
from .model import BETAS, Learner, Lesson, Model, Rates

_REFINEMENTS = 40
_GROWTH = 0.6  # the share of the steps during which Gaussians are split


class Speeds(NamedTuple):
    """How far one of the first steps may change a Gaussian's stored values."""

    mean: float  # world units
    scale: float = 1e-2
    quat: float = 2e-3
    opacity: float = 4e-2
    colour: float = 5e-3
    gloss: float = 2.5e-4  # the higher harmonics


@dataclass(frozen=True)
class Plan:
    steps: int
    most: int  # Gaussians
    degree: int  # of the harmonics, at the end
    speeds: Speeds
    seed: int = 0
    clearance: Clearance | None = None


class Fit:
    """The same plan, views and start give the same model."""

    def __init__(
        self,
        plan: Plan,
        lesson: Callable[[int], Lesson],
        views: Sequence[int],  # to train on
        model: Model,
        backend: str = "cpu",
        done: int = 0,
    ) -> None:
        self.plan, self.done = plan, done
        self._lesson, self._views = lesson, views
        self._load: Callable[[Model], Learner] = importlib.import_module(
            f".{backend}", __package__
        ).Learner
        self._learner = self._load(model)

    @property
    def model(self) -> Model:
        return self._learner.model()

    def run(self, progress: Progress) -> Iterator[None]:
        """Yields after each of the remaining steps."""
        errors: deque[float] = deque(maxlen=min(len(self._views), 100))
        progress("Fitting splats", self.done, self.plan.steps)
        for error in self._steps():
            errors.append(error)
            psnr = -10 * np.log10(np.maximum(errors, 1e-10)).mean()
            progress(f"Fitting splats{NEWS}{psnr:.1f} dB", self.done, self.plan.steps)
            yield

    def _steps(self) -> Iterator[float]:
        """Gives each step's mean squared error."""
        plan = self.plan
        # Each split is judged on all the views, or on a hundred of them.
        period = max(int(_GROWTH * plan.steps / _REFINEMENTS), min(len(self._views), 100), 20)
        last = int(_GROWTH * plan.steps) // period
        for lesson in stream(self._lesson, self._order()[self.done :], workers=2):
            if (degree := self._degree(self.done)) != self._degree(self.done - 1):
                self._learner = self._load(self.model.with_degree(degree))
            error = self._learner.step(lesson, self._rates())
            self.done += 1
            turn, rest = divmod(self.done, period)
            if not rest and turn <= last:
                model = self.model
                # Even growth by ratio would reach the limit at the last split; this is ahead of it.
                growth = (plan.most / len(model)) ** min(1, 2 / (last - turn + 1))
                self._learner = self._load(
                    refined(model, min(plan.most, int(len(model) * growth)), plan.clearance)
                )
            yield error

    def _order(self) -> list[int]:
        random, rounds = np.random.default_rng(self.plan.seed), self.plan.steps // len(self._views)
        order = np.concatenate([random.permutation(self._views) for _ in range(rounds + 1)])
        return order[: self.plan.steps].tolist()

    def _degree(self, step: int) -> int:
        """One more after each eighth of the steps, so that shape is learnt before gloss."""
        return max(0, min(self.plan.degree, 8 * step // self.plan.steps))

    def _rates(self) -> Rates:
        age, count = self.done / self.plan.steps, self.done + 1
        geometry, sh = np.empty(GEOMETRY), np.full(16, (speeds := self.plan.speeds).gloss)
        geometry[MEAN] = speeds.mean * 0.02**age
        geometry[SCALE], geometry[QUAT], geometry[OPACITY], sh[0] = speeds[1:5]
        gain = math.sqrt(1 - BETAS[1] ** count) / (1 - BETAS[0] ** count)
        gain *= min(1, 0.1 + 3 * (1 - age))  # small last steps average the views' disagreement
        return Rates((gain * geometry).astype("f4"), (gain * sh).astype("f4"))


def chosen_backend(asked: str) -> str:
    if asked == "auto":  # importing torch takes seconds, so first look for a driver
        asked = "cuda" if shutil.which("nvidia-smi") and not cuda.obstacle() else "cpu"
    if asked not in ("cpu", "cuda"):
        raise PlenoscopeError(f"The back end {asked!r} cannot train. Use auto, cpu or cuda.")
    if asked == "cuda":
        cuda.require()
    return asked
