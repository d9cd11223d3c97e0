"""All that a fit knows between two steps."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self

import numpy as np

from ....core.camera import Camera
from ....core.formats.splats.building import from_colour
from ....core.image import Image
from ....core.jit import f32, kernel
from ....core.parallel import for_spans
from ....core.splats import Splats
from ...splats.backward import GEOMETRY, MEAN, OPACITY, QUAT, SCALE

BETAS, EPSILON = (0.9, 0.999), 1e-15  # Adam's
SSIM_SHARE = 0.2  # of the loss; the rest is L1


class Seeds(NamedTuple):
    """Where the first Gaussians go."""

    points: np.ndarray  # (N, 3)
    colours: np.ndarray  # (N, 3), with white at 1
    sizes: np.ndarray  # (N,) standard deviations
    opacity: float


@dataclass(frozen=True)
class Model:
    """float32. The first axis of `geometry` and `sh` holds values, then Adam's two moments."""

    geometry: np.ndarray  # (3, N, GEOMETRY)
    sh: np.ndarray  # (3, N, K, 3)
    tugs: np.ndarray  # (N, 2) since the last split: the sum of the tugs, and how many views saw it

    @classmethod
    def sown(cls, seeds: Seeds) -> Self:
        count = len(seeds.points)
        geometry, sh = np.zeros((3, count, GEOMETRY), "f4"), np.zeros((3, count, 1, 3), "f4")
        values, sh[0] = geometry[0], from_colour(seeds.colours)
        values[:, MEAN], values[:, SCALE] = seeds.points, np.log(seeds.sizes)[:, None]
        values[:, QUAT], values[:, OPACITY] = (1, 0, 0, 0), logit(np.array(seeds.opacity))
        return cls(geometry, sh, np.zeros((count, 2), "f4"))

    def __len__(self) -> int:
        return len(self.tugs)

    def splats(self) -> Splats:
        """They share its harmonics, and their quaternions keep their lengths."""
        arrays = [np.empty((len(self), width), "f4") for width in (3, 3, 4, 1)]
        for_spans(
            len(self),
            1 << 14,
            lambda a, b: _activate(self.geometry[0, a:b], *(own[a:b] for own in arrays)),
        )
        return Splats(arrays[0], arrays[1], arrays[2], arrays[3][:, 0], self.sh[0])

    def finished(self) -> Splats:
        splats = self.splats()
        quats = splats.quats / np.linalg.norm(splats.quats, axis=1, keepdims=True)
        return replace(splats, quats=quats, sh=splats.sh.copy())

    def with_degree(self, degree: int) -> Self:
        more = (degree + 1) ** 2 - self.sh.shape[2]
        return (
            replace(self, sh=np.pad(self.sh, [(0, 0), (0, 0), (0, more), (0, 0)])) if more else self
        )

    def taken(self, rows: np.ndarray) -> Self:
        geometry, sh = (np.take(array, rows, axis=1) for array in (self.geometry, self.sh))
        return type(self)(geometry, sh, np.zeros((len(rows), 2), "f4"))


class Lesson(NamedTuple):
    camera: Camera
    photo: Image
    mask: np.ndarray | None  # (H, W) bool; pixels outside it teach nothing


class Rates(NamedTuple):
    """Adam's step sizes, with its corrections for the first steps."""

    geometry: np.ndarray  # (GEOMETRY,) float32
    sh: np.ndarray  # (16,) float32


class Learner(Protocol):
    """Holds a model on its device."""

    def __init__(self, model: Model) -> None: ...

    def step(self, lesson: Lesson, rates: Rates) -> float:
        """Moves the Gaussians in view by one step of Adam. Gives the mean squared error before."""
        ...

    def model(self) -> Model: ...


@kernel
def _activate(
    values: np.ndarray,
    means: np.ndarray,
    scales: np.ndarray,
    quats: np.ndarray,
    opacities: np.ndarray,
) -> None:
    for i in range(len(values)):
        for axis in range(3):
            means[i, axis], scales[i, axis] = values[i, axis], np.exp(values[i, 3 + axis])
        for part in range(4):
            quats[i, part] = values[i, 6 + part]
        opacities[i, 0] = f32(1) / (f32(1) + np.exp(-values[i, OPACITY]))


def logit(share: np.ndarray) -> np.ndarray:
    return np.log(share) - np.log1p(-share)
