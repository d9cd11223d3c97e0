"""Changes to splats that leave their file alone."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from .splats import Splats


@dataclass(frozen=True, eq=False)
class Edits:
    original: Splats
    steps: tuple[np.ndarray, ...] = ()  # the rows that each hiding took away
    degree: int = 3  # the highest of the harmonics that is drawn

    def __bool__(self) -> bool:
        return bool(self.steps) or self.degree < self.original.sh_degree

    def __str__(self) -> str:
        parts = [f"{self.hidden.sum():,} hidden"] * bool(self.steps)
        return ", ".join(parts + [f"SH {self.degree}"] * (self.degree < self.original.sh_degree))

    def hiding(self, rows: np.ndarray) -> Self:
        return replace(self, steps=(*self.steps, rows))

    def undone(self) -> Self:
        return replace(self, steps=self.steps[:-1])

    @cached_property
    def hidden(self) -> np.ndarray:
        """(N,) bool."""
        hidden = np.zeros(len(self.original), bool)
        for rows in self.steps:
            hidden[rows] = True
        return hidden

    @cached_property
    def splats(self) -> Splats:
        """The hidden ones are clear rather than gone, so that every row keeps its number."""
        if not self:
            return self.original
        opacities, sh = self.original.opacities * ~self.hidden, self.original.sh
        # Aligned, since what is left of them may look nothing like the photos.
        return replace(
            self.original, opacities=opacities, sh=sh[:, : (self.degree + 1) ** 2], aligned=True
        )

    def cleaned(self) -> Splats:
        """Without the hidden ones."""
        return self.splats.taken(~self.hidden)
