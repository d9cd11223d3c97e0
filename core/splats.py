"""3D Gaussian splats."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from .camera import unit
from .harmonics import turning
from .parallel import for_spans
from .upright import estimate_up

if TYPE_CHECKING:
    from .capture import Capture
    from .paths import Track

ARRAYS = ("means", "scales", "quats", "opacities", "sh")
SH_C0 = 0.28209479177387814  # colour = 0.5 + SH_C0 * sh[:, 0], before the higher bands


class Training(NamedTuple):
    """What a trainer's output says of where its splats came from."""

    capture: Capture | None  # if its photos were found
    track: Track | None  # that capture's cameras, or else the trainer's own record of them
    held_out: frozenset[str] | None  # the views that it was not trained on, if that is known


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
    parts: tuple[Path, ...] = ()  # the files that it was read from, if not just `path`
    rows: np.ndarray | None = None  # (N,) each one's row in its file, if some were dropped
    known_up: tuple[float, float, float] | None = None
    aligned: bool = False  # whether the user vouches that it is in its reference's frame
    training: Training | None = None
    rig: tuple[float, float, float] | None = None  # `Rig.optics`, if fitted to a light field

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

    @property
    def files(self) -> tuple[Path, ...]:
        return self.parts or (self.path,)

    @cached_property
    def up(self) -> np.ndarray:
        """(3,) unit vector: as the file or the user says, or else a guess from the shapes."""
        if self.known_up:
            return unit(np.array(self.known_up, float))
        some = np.flatnonzero(self.opacities[:: (step := len(self) // 8000 + 1)] > 0.3) * step
        return estimate_up(self.means[some], self.scales[some], self.quats[some], self.bounds[1])

    def taken(self, rows: np.ndarray) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in ARRAYS}, rows=None)

    def moved(self, matrix: np.ndarray) -> Self:
        """Through a (4, 4) rotation, scaling and shift. The colours turn with the scene."""
        from scipy.spatial.transform import Rotation

        with np.errstate(all="ignore"):
            scale = np.cbrt(np.linalg.det(matrix[:3, :3]))
            rotation = matrix[:3, :3] / scale
        if not (scale > 0 and np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-3)):
            raise ValueError("its transform stretches or mirrors the scene")
        x, y, z, w = Rotation.from_matrix(rotation).as_quat()
        product = np.array([[w, x, y, z], [-x, w, z, -y], [-y, -z, w, x], [-z, y, -x, w]])
        bands, sh = self.sh.shape[1], np.empty_like(self.sh)
        mixing = np.kron(turning(rotation)[:bands, :bands].T, np.eye(3)).astype(np.float32)
        old, new = self.sh.reshape(len(sh), -1), sh.reshape(len(sh), -1)
        with np.errstate(all="ignore"):
            for_spans(len(sh), 1 << 16, lambda a, b: np.matmul(old[a:b], mixing, out=new[a:b]))
            return replace(
                self,
                means=self.means @ matrix[:3, :3].T + matrix[:3, 3],
                scales=self.scales * np.float32(scale),
                quats=self.quats @ product.astype(np.float32),
                sh=sh,
                known_up=self.known_up and tuple(rotation @ self.known_up),
            )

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
        held_out = self.training.held_out if self.training else None
        return {
            "kind": self.kind,
            "gaussians": len(self),
            "sh_degree": self.sh_degree,
            "antialiased": self.antialiased,
            "up": (self.up.round(3) + 0.0).tolist(),
            "photos": str(own.path) if self.training and (own := self.training.capture) else None,
            "held_out": None if held_out is None else len(held_out),
        }
