"""How masks and degenerate pictures reach libraries that know of neither."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import cv2
import numpy as np

from ...image import Image
from ..maps import within
from ..metric import Score

Measure = Callable[..., Score]


def blacked_out(image: Image, mask: np.ndarray | None) -> Image:
    return image if mask is None else Image(image.samples * mask[..., None], image.peak)


def is_flat(image: Image) -> bool:
    """Whether its luma varies by less than about two levels of 255."""
    return cv2.meanStdDev(image.luma())[1].item() < 2 / 255


def full_reference(
    perfect: float | None, mapped: bool = True, averaged: bool = False, textured: bool = False
) -> Callable[[Measure], Measure]:
    """Gives `measure(reference, test)` a mask, outside which both pictures are black.

    perfect: the score of identical pictures, which then need no work.
    averaged: the score is its map's mean, so it can be taken inside the mask alone.
    textured: the metric is undefined where the reference is flat.
    """

    def decorate(measure: Measure) -> Measure:
        @wraps(measure)
        def masked(reference: Image, test: Image, mask: np.ndarray | None, **options: Any) -> Score:
            if perfect is not None and test.equals(reference, mask):
                nothing = within(np.zeros(test.size[::-1], np.float32), mask) if mapped else None
                return Score(perfect, nothing)
            reference, test = blacked_out(reference, mask), blacked_out(test, mask)
            if textured and is_flat(reference):
                return Score.empty("flat reference")
            score = measure(reference, test, **options)
            if mask is None or score.distortion is None:
                return score
            value = score.distortion[mask].mean(dtype=float) if averaged else score.value
            return Score(value, within(score.distortion, mask))

        return masked

    return decorate


def no_reference(measure: Callable[[Image], Score]) -> Measure:
    """These judge a picture's statistics, which a mask would change and a flat picture lacks."""

    @wraps(measure)
    def guarded(_: Image | None, test: Image, mask: np.ndarray | None) -> Score:
        if mask is not None and not mask.all():
            return Score.empty("cannot be masked")
        return Score.empty("flat picture") if is_flat(test) else measure(test)

    return guarded
