"""A quick measure of how far a light field's content moves from view to view."""

from typing import NamedTuple

import cv2
import numpy as np

from .image import Image

_WORKING_SIDE = 512  # pixels


class DisparityRange(NamedTuple):
    """Pixels per view. A point appears at x - u * disparity, so nearer is larger."""

    far: float
    middle: float
    near: float


def measure_disparity(view: Image, before: dict[int, Image]) -> DisparityRange:
    """`before` holds the view one step to the left (key 0) and the one above (key 1)."""
    if not before:
        return DisparityRange(0.0, 0.0, 0.0)
    scale = _WORKING_SIDE / max(view.size)
    size = [max(64, round(side * scale)) for side in view.size]  # the flow's patches need room

    def grey(image: Image) -> np.ndarray:
        small = cv2.resize(image.luma(), size, interpolation=cv2.INTER_AREA)
        return cv2.convertScaleAbs(small, alpha=255)

    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    base, found = grey(view), []
    for axis, other in before.items():
        motion = flow.calc(base, grey(other), None)[..., axis]  # pyright: ignore
        # Flow along an edge is a guess, so keep the places with contrast along this axis.
        contrast = cv2.blur(np.abs(cv2.Sobel(base, cv2.CV_32F, 1 - axis, axis)), (5, 5))
        found.append(motion[contrast >= np.median(contrast)] * view.size[axis] / size[axis])
    # Rounded, so that machines agree on the rig and on the cameras saved from it.
    levels = np.round(np.percentile(np.concatenate(found), [0.2, 50, 99.8]) * 8) / 8
    return DisparityRange(*(levels + 0.0).tolist())
