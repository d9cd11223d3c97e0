"""The drawing order: by camera z as a float32, and by row where two are equal."""

import sys

import numpy as np

from ...core.camera import Camera
from ...core.jit import inline, kernel, u64
from ...core.parallel import CORES, for_each, for_spans

NEAR = 0.01  # world units; anything nearer is culled
_REACH = 3.34  # deviations, at which an opaque Gaussian's alpha falls below 1/255
SPAN = 1 << 14  # Gaussians a job


@inline
def sort_key(z: float, row: int) -> np.uint64:
    """Positive floats sort as their bits do, so one integer sort orders by z and then by row."""
    return (np.uint64(np.float32(z).view(np.uint32)) << np.uint64(32)) | np.uint64(row)


def sorted_rows(keys: np.ndarray, counts: list[int]) -> np.ndarray:
    """(M,) uint32 rows, front to back. Each span of `keys` starts with its count of used keys."""
    end = 0
    for span, count in enumerate(counts):
        keys[end : end + count] = keys[span * SPAN : span * SPAN + count]
        end += count
    _sort(keys[:end], CORES)
    return keys[:end].view(np.uint32)[sys.byteorder == "big" :: 2]


def _sort(keys: np.ndarray, cores: int) -> None:
    """NumPy splits at the median in a fraction of the time that it takes to sort."""
    if cores < 2 or len(keys) < 4 * SPAN:
        keys.sort()
        return
    keys.partition(middle := len(keys) // 2)
    for_each(2, lambda half: _sort((keys[:middle], keys[middle:])[half], cores // 2))


def front_to_back(balls: np.ndarray, camera: Camera, margin: float = 0) -> np.ndarray:
    """(M,) uint32 rows of those that may touch the picture, widened by this share of each side.

    `balls` is (N, 4) float32: each Gaussian's mean and its longest scale.
    """
    keys, size = np.empty(len(balls), np.uint64), np.array(camera.size)
    focal, centre = camera.intrinsics.reshape(2, 2)
    # As tangents: the picture's middle, and half its size with the dilation's reach.
    middle, half = (size / 2 - centre) / focal, ((0.5 + margin) * size + 2) / focal
    stretch = np.hypot(1, np.abs(middle) + 0.65 * size / focal)  # the most that the Jacobian does
    view = camera.world_to_camera, np.concatenate([middle, half, _REACH * stretch])
    return sorted_rows(
        keys, for_spans(len(balls), SPAN, lambda a, b: _keys(balls, *view, a, b, keys))
    )


@kernel
def _keys(
    balls: np.ndarray, view: np.ndarray, bounds: np.ndarray, start: int, stop: int, keys: np.ndarray
) -> int:
    end, (middle_x, middle_y, half_x, half_y, reach_x, reach_y) = u64(start), bounds
    (a, b, c, d), (e, f, g, h), (j, k, m, n) = view[0], view[1], view[2]
    for i in range(u64(start), u64(stop)):
        x, y, z, scale = balls[i, 0], balls[i, 1], balls[i, 2], balls[i, 3]
        right, down, depth = (
            a * x + b * y + c * z + d,
            e * x + f * y + g * z + h,
            j * x + k * y + m * z + n,
        )
        across = abs(right - middle_x * depth) <= half_x * depth + reach_x * scale
        upright = abs(down - middle_y * depth) <= half_y * depth + reach_y * scale
        keys[end] = sort_key(depth, i)
        end += u64((depth >= NEAR) & across & upright)
    return int(np.int64(end)) - start
