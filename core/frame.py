"""What the engine draws."""

from functools import cached_property

import numpy as np

from .image import Image, sample_type
from .jit import kernel
from .parallel import for_spans


class Frame:
    """One picture, with what is known of its geometry.

    alpha: (H, W) float32 coverage. depth: (H, W) float32 camera z, 0 where nothing is.
    Both are None for a stored view.
    """

    def __init__(
        self,
        colour: np.ndarray | Image,
        alpha: np.ndarray | None = None,
        depth: np.ndarray | None = None,
    ) -> None:
        self._colour = colour
        self.alpha = alpha
        self.depth = depth

    @property
    def stored(self) -> Image | None:
        """The file's own samples, if this is a stored view."""
        return self._colour if isinstance(self._colour, Image) else None

    @cached_property
    def rgb(self) -> np.ndarray:
        """(H, W, 3) float32 over black, with white at 1, unclamped."""
        return self._colour.to_float() if isinstance(self._colour, Image) else self._colour

    @property
    def size(self) -> tuple[int, int]:
        return self.stored.size if self.stored else (self.rgb.shape[1], self.rgb.shape[0])

    def quantised(self, peak: int) -> Image:
        """Clamped and rounded. The window, exports and scores all get their pixels here."""
        if self.stored and self.stored.peak == peak:
            return self.stored
        source, gain = (
            (self.stored.samples, peak / self.stored.peak) if self.stored else (self.rgb, peak)
        )
        samples = np.empty(source.shape, sample_type(peak))
        flat, out = source.reshape(-1), samples.reshape(-1)
        for_spans(flat.size, 1 << 20, lambda a, b: _round(flat[a:b], float(gain), peak, out[a:b]))
        return Image(samples, peak)


@kernel
def _round(values: np.ndarray, gain: float, peak: int, out: np.ndarray) -> None:
    for i in range(len(values)):
        level = values[i] * gain + 0.5  # float64, so that 16-bit samples round exactly
        level = level if level > 0.0 else 0.0
        out[i] = np.int32(level if level < peak else np.float64(peak))
