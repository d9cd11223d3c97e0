"""A metric's units and direction."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Scale:
    """The units, and their link to a distortion that is 0 at best and can be averaged."""

    unit: str
    decimals: int
    best: float  # the two ends of the heatmap's fixed scale
    worst: float
    to_distortion: Callable[[Any], Any]
    from_distortion: Callable[[Any], Any]
    unbounded: bool = False  # identical pictures have no true score, only a stand-in

    @classmethod
    def linear(cls, best: float, worst: float, decimals: int = 4, unit: str = "") -> Self:
        """`best` is the perfect score, and `worst` the one at which the heatmap is hottest."""
        sign = 1 if worst > best else -1
        return cls(
            unit,
            decimals,
            best,
            worst,
            to_distortion=lambda value: sign * (value - best),
            from_distortion=lambda distortion: best + sign * distortion,
        )

    @property
    def limits(self) -> tuple[float, float]:
        return self.best, self.worst

    @property
    def higher_is_better(self) -> bool:
        return self.best > self.worst

    def format(self, value: float, unit: bool = True) -> str:
        if np.isnan(value):
            return "–"
        return f"{value:.{self.decimals}f} {self.unit if unit else ''}".strip()


DECIBELS = Scale(
    "dB",
    2,
    best=45,
    worst=15,
    to_distortion=lambda value: 10 ** (-value / 10),
    from_distortion=lambda error: -10 * np.log10(np.maximum(error, 1e-30)),
    unbounded=True,
)
SIMILARITY = Scale.linear(1, 0.4)
