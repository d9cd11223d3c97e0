"""What a metric is, and what it gives."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from ..display import DisplayProfile
from ..errors import PlenoscopeError
from ..image import Image
from .evidence import Evidence
from .needs import Needs
from .scale import Scale

EMPTY_MASK = "empty mask"
NOT_SEEN = "not seen by any photo"


class Score:
    """`distortion` may be a function that makes the map, since most scores never show theirs."""

    def __init__(
        self,
        value: float,
        distortion: np.ndarray | Callable[[], np.ndarray] | None = None,
        note: str = "",
    ) -> None:
        self.value = float(value)  # NaN if there is none
        self.note = note  # why there is none
        self._distortion = distortion

    @classmethod
    def empty(cls, reason: str) -> Self:
        return cls(math.nan, note=reason)

    @cached_property
    def distortion(self) -> np.ndarray | None:
        """(H, W) float32 in the scale's distortion; 0 is perfect, and NaN is not measured."""
        made = self._distortion() if callable(self._distortion) else self._distortion
        return None if made is None else np.ascontiguousarray(made, np.float32)


Runner = Callable[[Callable[[], Any]], Any]  # makes a call, perhaps in another process


@dataclass(frozen=True)
class Metric:
    """`measure(reference, test, mask)` gives a Score or a number.

    `video(pairs, count, rate)` scores `count` pairs of pictures played at `rate` a second.
    Both also get `display=` if the metric needs one.
    """

    name: str
    label: str
    definition: str
    scale: Scale
    measure: Callable[..., Score | float]
    _: KW_ONLY
    map: str = ""  # what its heatmap shows; empty if it has none
    needs: Needs = Needs()  # noqa: RUF009
    slow: bool = False  # too slow to follow the camera, so it runs in a process of its own
    video: Callable[..., Score | float] | None = None

    def __call__(
        self,
        reference: Image | None,
        test: Image,
        mask: np.ndarray | None = None,
        display: DisplayProfile | None = None,
        run: Runner = lambda call: call(),
        evidence: Evidence | None = None,
    ) -> Score:
        """Score `test` where the (H, W) bool `mask` is true, or everywhere."""
        shape = test.samples.shape
        if not self.needs.reference:
            reference = None
        elif reference is None:
            raise PlenoscopeError(f"{self.name} needs a reference. Add --ref REFERENCE.")
        elif shape != reference.samples.shape or test.peak != reference.peak:
            raise ValueError("the pictures must have one size and one peak")
        if mask is not None and (mask.shape != shape[:2] or mask.dtype != bool):
            raise ValueError("the mask must be a bool array of the pictures' height and width")
        if reason := self.needs.too_small(test.size):
            return Score.empty(reason)
        if mask is not None and not mask.any():
            return Score.empty(EMPTY_MASK)
        measure = self.bound(self.measure, display)
        if self.needs.photos:
            if evidence is None:
                raise PlenoscopeError(f"{self.name} needs photos with cameras. Use a Scorer.")
            if not (evidence.witnesses or self.needs.depth):
                return Score.empty(NOT_SEEN)
            measure = partial(measure, evidence=evidence)
        return run(partial(measure, reference, test, mask))

    def bound(
        self, function: Callable[..., Score | float], display: DisplayProfile | None
    ) -> Callable[..., Score]:
        """`measure` or `video`, with its display. It can be sent to another process."""
        return partial(_checked, function, **({"display": display} if self.needs.display else {}))


def _checked(function: Callable[..., Score | float], *arguments: Any, **options: Any) -> Score:
    result = function(*arguments, **options)
    score = result if isinstance(result, Score) else Score(result)
    if math.isfinite(score.value) or score.note == NOT_SEEN:  # whose map says so too
        return score
    return Score.empty(score.note or "undefined for these pictures")
