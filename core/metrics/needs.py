"""What a metric needs of the pictures and of the machine."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import metadata

from ..display import DisplayProfile
from .weights import Weights

EXTRA = 'In the project\'s folder, run: pip install ".[metrics]"'


@dataclass(frozen=True, kw_only=True)
class Needs:
    reference: bool = True
    photos: int = 0  # taken elsewhere; a cross-reference metric gets them as `evidence=`
    depth: bool = False  # whether it warps those by the test's depth
    side: int = 1  # the least width and height, pixels
    memory: int = 100  # bytes a pixel, at the peak
    packages: tuple[str, ...] = ()  # distributions; their versions are stored with each score
    weights: tuple[Weights, ...] = ()
    # Puts into words the display that it would assume; None if it assumes none.
    display: Callable[[DisplayProfile | None], str] | None = None
    remedy: str = EXTRA  # for a missing package

    def too_small(self, size: tuple[int, int]) -> str:
        return f"under {self.side} pixels a side" if min(size) < self.side else ""

    @property
    def missing_packages(self) -> list[str]:
        return [name for name in self.packages if not installed_version(name)]

    @property
    def missing_weights(self) -> list[Weights]:
        return [weights for weights in self.weights if not weights.find()]

    @property
    def libraries(self) -> str:
        return ", ".join(f"{name} {installed_version(name)}".strip() for name in self.packages)


@cache
def installed_version(distribution: str) -> str:
    """Empty if it is not installed."""
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return ""
