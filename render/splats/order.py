"""The drawing order: by camera z as a float32, and by row where two are equal."""

import sys

import numpy as np

from ...core.camera import Camera
from ...core.jit import inline, kernel
from ...core.parallel import for_spans

NEAR = 0.01  # world units; anything nearer is culled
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
    keys[:end].sort()
    return keys[:end].view(np.uint32)[sys.byteorder == "big" :: 2]


def front_to_back(means: np.ndarray, camera: Camera) -> np.ndarray:
    """(M,) uint32 rows of the (N, 3) means that lie in front of the camera."""
    keys = np.empty(len(means), np.uint64)
    forward = camera.world_to_camera[2].copy()
    return sorted_rows(
        keys, for_spans(len(means), SPAN, lambda a, b: _keys(means, forward, a, b, keys))
    )


@kernel
def _keys(means: np.ndarray, forward: np.ndarray, start: int, stop: int, keys: np.ndarray) -> int:
    end = start
    for i in range(start, stop):
        z = forward[0] * means[i, 0] + forward[1] * means[i, 1] + forward[2] * means[i, 2]
        z += forward[3]
        if z >= NEAR:
            keys[end] = sort_key(z, i)
            end += 1
    return end - start
