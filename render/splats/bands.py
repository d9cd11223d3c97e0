"""Lists projected Gaussians by band, which is a row of tiles."""

import numpy as np

from ...core.jit import kernel, u64
from .tiles import TILE_HEIGHT


@kernel
def count_bands(
    order: np.ndarray, boxes: np.ndarray, sorted_boxes: np.ndarray, counts: np.ndarray
) -> None:
    """Copy the (N, 4) boxes into drawing order, and count those that touch each band."""
    whole, out = boxes.view(np.uint64), sorted_boxes.view(np.uint64)
    for k in range(len(order)):
        out[k, 0] = whole[order[k], 0]
    steps = np.zeros(len(counts) + 1, np.int64)
    for k in range(len(order)):
        steps[u64(sorted_boxes[k, 2] // TILE_HEIGHT)] += 1
        steps[u64(sorted_boxes[k, 3] // TILE_HEIGHT + 1)] -= 1
    running = 0
    for band in range(len(counts)):
        running += steps[band]
        counts[band] = running


@kernel
def fill_bands(
    order: np.ndarray,
    sorted_boxes: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    boxes: np.ndarray,
) -> None:
    """Write each Gaussian's row and box into its bands' lists, from `starts` on."""
    cursors = starts.astype(np.uint64)
    whole, out = sorted_boxes.view(np.uint64), boxes.view(np.uint64)
    for k in range(len(order)):
        for band in range(sorted_boxes[k, 2] // TILE_HEIGHT, sorted_boxes[k, 3] // TILE_HEIGHT + 1):
            place = cursors[u64(band)]
            rows[place], out[place, 0] = order[k], whole[k, 0]
            cursors[u64(band)] = place + u64(1)
