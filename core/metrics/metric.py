"""What a metric is, and what it gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..image import Image


class Score(NamedTuple):
    value: float  # NaN if the mask leaves nothing to measure
    distortion: np.ndarray  # (H, W) float32; 0 is perfect, and NaN is not measured


@dataclass(frozen=True)
class Scale:
    """A metric's units, and their link to a distortion that is 0 at best and can be averaged."""

    unit: str
    decimals: int
    best: float  # the two ends of the heatmap's fixed scale
    worst: float
    to_distortion: Callable[[Any], Any]
    from_distortion: Callable[[Any], Any]
    unbounded: bool = False  # identical pictures have no true score, only a stand-in

    @property
    def limits(self) -> tuple[float, float]:
        return self.best, self.worst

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
SIMILARITY = Scale(
    "",
    4,
    best=1,
    worst=0.4,
    to_distortion=lambda value: 1 - value,
    from_distortion=lambda distortion: 1 - distortion,
)


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    definition: str
    scale: Scale
    measure: Callable[[Image, Image, np.ndarray | None], Score]

    def __call__(self, reference: Image, test: Image, mask: np.ndarray | None = None) -> Score:
        """Score `test` where the (H, W) bool `mask` is true, or everywhere."""
        if test.samples.shape != reference.samples.shape or test.peak != reference.peak:
            raise ValueError("the pictures must have one size and one peak")
        if mask is not None and (mask.shape != reference.samples.shape[:2] or mask.dtype != bool):
            raise ValueError("the mask must be a bool array of the pictures' height and width")
        return self.measure(reference, test, mask)
