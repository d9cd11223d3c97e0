"""Shows values of Gaussians in the picture, by drawing the splats with those as their colours."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.formats.splats.building import from_colour
from ..core.splats import Splats

DECADES = 3  # of blame, from the cold end of the ramp to the hot


@dataclass(frozen=True, eq=False)
class Marks:
    splats: Splats
    shares: np.ndarray | None = None  # (N,) of the error
    selected: np.ndarray | None = None  # rows

    @cached_property
    def top(self) -> float:
        """The share at the hot end."""
        return 1.0 if self.shares is None else max(float(self.shares.max()), 1e-12)

    @cached_property
    def painted(self) -> Splats:
        """Red is the heat of its blame, and green says that it is selected."""
        colours = np.zeros((len(self.splats), 3), np.float32)
        if self.shares is not None:
            colours[:, 0] = 1 + np.log10(np.maximum(self.shares / self.top, 0.1**DECADES)) / DECADES
        if self.selected is not None:
            colours[self.selected, 1] = 1
        return replace(self.splats, sh=from_colour(colours))
