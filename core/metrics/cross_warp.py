"""`cross-warp`: estimates SSIM at any viewpoint, by warping the nearest photos along the depth.

Resampling and small errors of depth would swamp a plain comparison with a warped photo. So each
photo is compared with the splats at its own camera, where nothing is resampled, and that map is
warped. To it is added how far the view departs from what those cameras see of the splats.
"""

import cv2
import numpy as np

from ..camera import Camera
from ..frame import Frame
from ..image import Image
from ..jit import f32, kernel, u64
from ..lanes import WIDTH, above, load, ramp, store
from ..parallel import for_spans
from .evidence import Evidence, Witness
from .maps import within
from .metric import NOT_SEEN, Score
from .ssim import RADIUS, luma_loss

_BEHIND = 1.06  # times a photo's depth, beyond which a point is hidden from it
_SOLID = 0.5  # the alpha from which a pixel has a depth
_DEPARTURE = 0.25  # its weight; it also holds the warp's own errors
_POOLED = 13  # pixels across which the departure is averaged
_LUMA, _LOSS, _DEPTH, _ONE = range(4)


def testimony(photo: Image, scored: Image, frame: Frame) -> np.ndarray:
    """(H, W, 4) float32 at a photo's camera: the frame's luma, 1 - SSIM, its depth, and ones."""
    depth = solid_depth(frame)
    depth[depth == 0] = 1e30  # the photo looks right through
    farthest = cv2.dilate(depth, np.ones((3, 3), np.uint8))  # an edge must not hide itself
    lost = luma_loss(photo, scored, photo.peak).clip(0, 1)
    return cv2.merge([_luma(frame), lost, farthest, np.ones_like(depth)])


def solid_depth(frame: Frame) -> np.ndarray:
    assert frame.alpha is not None and frame.depth is not None
    return frame.depth * (frame.alpha > _SOLID)


def measure(_: None, test: Image, mask: np.ndarray | None, evidence: Evidence) -> Score:
    camera, witnesses, frame = evidence
    assert frame
    luma, depth = _luma(frame), solid_depth(frame)
    # Finer than the photos, it would take longer and tell no more.
    if witnesses and (share := max(witnesses[0].photo.size) / max(camera.size)) < 1:
        camera = camera.scaled(share)
        luma = cv2.resize(luma, camera.size, interpolation=cv2.INTER_LINEAR)
        depth = cv2.resize(depth, camera.size, interpolation=cv2.INTER_NEAREST_EXACT)
    warped, lost = np.empty_like(depth), np.empty_like(depth)
    views = [
        (_mapping(camera, witness), witness.planes, f32(witness.weight)) for witness in witnesses
    ]

    def strip(top: int, bottom: int) -> None:
        sums = np.zeros((bottom - top, camera.width, WIDTH), f32)
        for view in views:
            _gather(*view, depth[top:bottom], top, sums)  # pyright: ignore
        _blend(sums, luma[top:bottom], warped[top:bottom], lost[top:bottom])

    for_spans(camera.height, 32, strip)
    # The seam at the edge of what is seen is no fault of the splats.
    inner = cv2.erode(np.equal(lost, lost).view(np.uint8), np.ones((2 * RADIUS + 1,) * 2, np.uint8))
    departure = cv2.blur(luma_loss(warped, luma, 1) * inner, (_POOLED, _POOLED))
    lost = cv2.scaleAdd(departure, _DEPARTURE, lost).clip(0, 1)
    if camera.size != test.size:
        lost = cv2.resize(lost, test.size, interpolation=cv2.INTER_LINEAR)
    lost = within(lost, mask)
    seen = np.equal(lost, lost).view(np.uint8)
    if not seen.any():
        return Score(np.nan, lost, NOT_SEEN)
    return Score(1 - cv2.mean(lost, seen)[0], lost)


def _luma(frame: Frame) -> np.ndarray:
    return np.minimum(cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY), 1)


def _mapping(camera: Camera, witness: Witness) -> np.ndarray:
    """(3, 4) float32 from z (column, row, 1) and 1, to the same in the witness's planes."""

    def lens(own: Camera) -> np.ndarray:
        return np.array([[own.fx, 0, own.cx - 0.5], [0, own.fy, own.cy - 0.5], [0, 0, 1]])

    assert witness.planes is not None
    theirs = witness.camera.resized(witness.planes.shape[1], witness.planes.shape[0])
    matrix = lens(theirs) @ (theirs.world_to_camera @ np.linalg.inv(camera.world_to_camera))[:3]
    matrix[:, :3] = matrix[:, :3] @ np.linalg.inv(lens(camera))
    return matrix.astype(f32)


@kernel
def _gather(
    m: np.ndarray, planes: np.ndarray, weight: float, depth: np.ndarray, top: int, sums: np.ndarray
) -> None:
    """Adds the witness's planes where it sees a pixel: one vector holds two pixels side by side."""
    (height, width), (rows, columns, _) = depth.shape, planes.shape
    xs, ys, zs = np.empty(width, f32), np.empty(width, f32), np.empty(width, f32)
    last_x, last_y, flat = f32(columns - 1), f32(rows - 1), planes.reshape(-1)
    for y in range(height):
        row = f32(top + y)
        u0, v0, w0 = m[0, 1] * row + m[0, 2], m[1, 1] * row + m[1, 2], m[2, 1] * row + m[2, 2]
        (ux, _, _, u1), (vx, _, _, v1), (wx, _, _, w1) = m[0], m[1], m[2]
        for x in range(width):
            z, column = depth[y, x], f32(np.int32(x))
            w = z * (wx * column + w0) + w1
            inverse = f32(1) / w
            u, v = (z * (ux * column + u0) + u1) * inverse, (z * (vx * column + v0) + v1) * inverse
            inside = (z > 0) & (u >= 0) & (v >= 0) & (u < last_x) & (v < last_y)
            xs[x], ys[x], zs[x] = u, v, w if inside else f32(0)
        for x in range(width):
            if zs[x] > 0:
                left, upper = np.int32(xs[x]), np.int32(ys[x])
                at = 4 * (upper * columns + left)
                if zs[x] < f32(_BEHIND) * flat[u64(at + _DEPTH)]:
                    right, down = (xs[x] - f32(left)) * weight, ys[x] - f32(upper)
                    first, second = load(flat, at), load(flat, at + 4 * columns)
                    shares = above(ramp(), 3.5, right, weight - right)
                    own = WIDTH * (y * width + x)
                    store(sums, own, load(sums, own) + (first + (second - first) * down) * shares)


@kernel
def _blend(sums: np.ndarray, luma: np.ndarray, warped: np.ndarray, lost: np.ndarray) -> None:
    for y in range(len(luma)):
        for x in range(luma.shape[1]):
            weight = sums[y, x, _ONE] + sums[y, x, 4 + _ONE]
            inverse = f32(1) / weight
            own = (sums[y, x, _LUMA] + sums[y, x, 4 + _LUMA]) * inverse
            warped[y, x] = own if weight > 0 else luma[y, x]
            own = (sums[y, x, _LOSS] + sums[y, x, 4 + _LOSS]) * inverse
            lost[y, x] = own if weight > 0 else f32(np.nan)
