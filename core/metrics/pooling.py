"""One number from the scores of many views."""

import math
import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..errors import PlenoscopeError
from .scale import Scale

_FORM = re.compile(r"mean|video|(worst|minkowski)-(\d+(?:\.\d+)?)%?")


@dataclass(frozen=True)
class Pooling:
    kind: str = "mean"
    amount: float = 100  # the share in per cent, or the power
    split: str = ""  # training or held-out, to pool only those views

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _FORM.fullmatch(text.strip().lower())
        if not match or not 0 < float(match[2] or 1) <= 100:
            raise PlenoscopeError(
                f"There is no pooling {text!r}. Use mean, video, worst-X (the worst X per cent of "
                "views) or minkowski-P (the power P), with X or P above 0 and at most 100."
            )
        return cls(match[1], float(match[2])) if match[1] else cls(match[0])

    def __str__(self) -> str:
        name = self.kind if self.kind in ("mean", "video") else f"{self.kind}-{self.amount:g}"
        return f"{name}/{self.split}" if self.split else name

    def __call__(
        self, scale: Scale, values: np.ndarray, identical: np.ndarray
    ) -> tuple[float, int]:
        """The pooled score and how many views it stands on, from (N,) scores and flags."""
        if not len(values):
            return math.nan, 0
        distortion = scale.to_distortion(values)
        if self.kind == "minkowski":
            distortion = np.maximum(distortion, 0)
            top = distortion.max() or 1.0  # divided out, so that high powers do not underflow
            mean = top * np.mean((distortion / top) ** self.amount) ** (1 / self.amount)
            return float(scale.from_distortion(mean)), len(values)
        count = max(1, math.ceil(len(values) * self.amount / 100 - 1e-9))
        chosen = np.lexsort((-distortion, identical))[:count]
        if scale.unbounded and not identical[chosen].all():
            chosen = chosen[~identical[chosen]]  # their stand-in score would swamp the mean
        return float(values[chosen].mean()), len(chosen)


MEAN = Pooling()
VIDEO = Pooling("video")  # the metric itself pools these, as it watches the views play
