"""Reads from the parallax between views how their cameras stand to each other.

It shows which step is horizontal, and whether one axis is mirrored against the other. It cannot
show that both are, since that is the same scene with near and far exchanged.
"""

from typing import NamedTuple

import cv2
import numpy as np

from .image import Image

_WORKING_SIDE = 256  # pixels
_SMALLEST = 0.05  # of those; a smaller motion is noise


class Motion(NamedTuple):
    axis: int  # 0 is across, 1 is down
    amounts: np.ndarray  # (N,) pixels, at the first picture's most distinct points
    heights: np.ndarray  # (N,) how far down those lie
    purity: float  # how many times larger than the motion along the other axis


def motion(view: Image, other: Image) -> Motion | None:
    """None unless `other` is plainly the same scene, moved along one axis."""
    scale = _WORKING_SIDE / max(view.size)
    size = [max(64, round(side * scale)) for side in view.size]  # the flow's patches need room
    a, b = (_grey(image, size) for image in (view, other))
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(a, b, None)  # pyright: ignore
    corners = cv2.cornerMinEigenVal(a, 7)[6:-6, 6:-6]
    ys, xs = np.add(np.nonzero(corners > max(np.percentile(corners, 80), 1e-7)), 6)
    if len(ys) < 30:
        return None
    moves = flow[ys, xs]
    there = [
        (whole + part).astype(np.float32)[None]
        for whole, part in zip((xs, ys), moves.T, strict=True)
    ]
    moved = cv2.remap(b.astype(np.float32), *there, cv2.INTER_CUBIC)[0]  # pyright: ignore
    left, before = (
        np.median(np.abs(own - a[ys, xs].astype(np.float32))) for own in (moved, b[ys, xs])
    )
    sizes = np.minimum(np.abs(moves), np.percentile(np.abs(moves), 90, axis=0)).mean(axis=0)
    axis = int(sizes.argmax())
    purity = float(sizes[axis] / max(sizes[1 - axis], 1e-6))
    if (
        left > 0.75 * before + 0.5
        or left > 0.4 * a[ys, xs].std()
        or sizes[axis] < _SMALLEST
        or purity < 3
    ):
        return None
    return Motion(axis, moves[:, axis] * view.size[axis] / size[axis], ys, purity)


def agreement(a: Motion, b: Motion) -> float:
    """From -1 to 1, for two motions of one view: 1 if they go the same way at every point."""
    one, other = (own.amounts.clip(*np.percentile(own.amounts, [3, 97])) for own in (a, b))
    return float(one @ other / max(np.linalg.norm(one) * np.linalg.norm(other), 1e-9))


def leads(step: Motion) -> bool | None:
    """Whether the camera probably moved right or down. None if there is no hint at all.

    The ground is nearer towards the bottom, and parallel cameras see all move against them.
    """
    disparity = -step.amounts
    far, near = np.percentile(disparity, [5, 95])
    slope = np.corrcoef(disparity, step.heights)[0, 1] if near - far > 0.3 * max(near, -far) else 0
    if abs(slope) < 0.5 and far * near > -0.1 * max(near, -far) ** 2:
        return bool(far + near > 0)
    return bool(slope > 0) if abs(slope) > 0.2 else None


def _grey(image: Image, size: list[int]) -> np.ndarray:
    small = cv2.resize(image.samples, size, interpolation=cv2.INTER_AREA)
    return cv2.convertScaleAbs(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), alpha=255 / image.peak)
