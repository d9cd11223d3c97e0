"""3D Gaussian splats."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

SH_C0 = 0.28209479177387814  # colour = 0.5 + SH_C0 * sh[:, 0], before the higher bands


@dataclass(frozen=True, eq=False)
class Splats:
    """Arrays are C-contiguous float32, and hold activated values rather than logs and logits."""

    means: np.ndarray  # (N, 3) world units
    scales: np.ndarray  # (N, 3) standard deviations, world units
    quats: np.ndarray  # (N, 4) wxyz, of unit length
    opacities: np.ndarray  # (N,) 0 to 1
    sh: np.ndarray  # (N, (degree + 1)², 3)
    antialiased: bool = False  # whether they were trained with opacity compensation
    path: Path = Path("splats")
    notes: tuple[str, ...] = ()  # what the reader assumed or dropped

    def __post_init__(self) -> None:
        # Compiled kernels do not check bounds, so the shapes are checked here.
        count, bands = len(self.means), np.shape(self.sh)[1]
        if bands not in (1, 4, 9, 16):
            raise ValueError("sh must hold 1, 4, 9 or 16 coefficients a colour")
        shapes = {"means": (3,), "scales": (3,), "quats": (4,), "opacities": (), "sh": (bands, 3)}
        for name, shape in shapes.items():
            array = np.ascontiguousarray(getattr(self, name), np.float32)
            if array.shape != (count, *shape):
                raise ValueError(f"{name} has shape {array.shape}, not {(count, *shape)}")
            object.__setattr__(self, name, array)

    def __len__(self) -> int:
        return len(self.means)

    @property
    def kind(self) -> str:
        return "splats"

    @property
    def peak(self) -> int:
        """Splats have no bit depth of their own; their pictures get 8 bits."""
        return 255

    @property
    def sh_degree(self) -> int:
        return math.isqrt(self.sh.shape[1]) - 1

    @cached_property
    def bounds(self) -> tuple[np.ndarray, float]:
        """Centre (3,) and radius of the bulk of the scene, ignoring floaters and a distant sky."""
        if not len(self):
            return np.zeros(3), 1.0
        some = slice(None, None, max(1, len(self) // 50_000))
        means, extents = self.means[some].astype(np.float64), self.scales[some].max(axis=1)
        if (solid := self.opacities[some] > 0.2).mean() > 0.1:
            means, extents = means[solid], extents[solid]
        spread = np.linalg.norm(means - np.median(means, axis=0), axis=1)
        bulk = spread <= 3 * np.median(spread)
        centre = np.percentile(means[bulk], [1, 99], axis=0).mean(axis=0)
        reach = np.linalg.norm(means[bulk] - centre, axis=1) + 2 * extents[bulk]
        return centre, max(float(np.percentile(reach, 97)), 1e-6)

    def describe(self) -> dict[str, object]:
        return {
            "kind": self.kind,
            "gaussians": len(self),
            "sh_degree": self.sh_degree,
            "antialiased": self.antialiased,
        }
