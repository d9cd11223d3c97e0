"""Lines coarse maps up with the picture's pixels."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np

Size = tuple[int, int]  # width, height


class Layer(NamedTuple):
    """The cell in row i and column j is centred on the pixel origin + stride · (j, i)."""

    values: np.ndarray  # (h, w) float32
    stride: float = 1
    origin: float = 0

    @classmethod
    def of_blocks(cls, values: np.ndarray, side: int, skipped: float = 0) -> Self:
        """Each cell is a square of pixels, and `skipped` cells are missing at the top and left."""
        return cls(values, side, (side - 1) / 2 + skipped * side)

    def on(self, size: Size, stride: float = 1, origin: float = 0) -> np.ndarray:
        """Interpolated to another grid, by default the pixels. Its edge cells fill any border."""
        step, shift = stride / self.stride, (origin - self.origin) / self.stride
        return cv2.warpAffine(
            self.values.astype(np.float32, copy=False),
            np.array([[step, 0, shift], [0, step, shift]]),
            size,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


def summed(layers: Sequence[Layer]) -> Layer:
    """On the finest one's grid. It goes from coarse to fine, so that grid is filled only once."""
    total, *finer = sorted(layers, key=lambda layer: -layer.stride)
    for layer in finer:
        height, width = layer.values.shape
        values = total.on((width, height), layer.stride, layer.origin)
        total = layer._replace(values=np.add(values, layer.values, out=values))
    return total


def lost_over_scales(losses: Sequence[Layer], powers: Sequence[float]) -> Layer:
    """1 - the product of (1 - loss) to its power: a multi-scale similarity, place by place."""
    logs = summed(
        [
            layer._replace(values=np.float32(power) * np.log(np.maximum(1 - layer.values, 1e-3)))
            for layer, power in zip(losses, powers, strict=True)
        ]
    )
    return logs._replace(values=np.maximum(1 - np.exp(logs.values), 0))


def within(values: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    """(H, W), with NaN outside the mask."""
    return values if mask is None else np.where(mask, values, np.float32(np.nan))


def coarse_mask(mask: np.ndarray, layer: Layer) -> np.ndarray:
    """(h, w) share of the mask around each of a layer's cells."""
    side = round(layer.stride)
    share = cv2.blur(mask.astype(np.float32), (side, side), borderType=cv2.BORDER_REPLICATE)
    start = int(layer.origin + 0.5)
    rows, cols = (
        np.minimum(start + side * np.arange(cells), pixels - 1)
        for cells, pixels in zip(layer.values.shape, mask.shape, strict=True)
    )
    return share[np.ix_(rows, cols)]


def mean_within(layer: Layer, mask: np.ndarray | None) -> float:
    """NaN if the mask misses every cell."""
    if mask is None:
        return cv2.mean(layer.values)[0]
    weights = coarse_mask(mask, layer)
    total = weights.sum(dtype=float)
    return float((weights * layer.values).sum(dtype=float) / total) if total > 1e-6 else np.nan
