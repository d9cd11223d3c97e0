"""The faults that training leaves in splats, placed to suit the still life."""

import numpy as np

from ....core.camera import Camera
from ....core.light_field import Rig
from ....core.splats import SH_C0, Splats
from .shapes import units

# x, y and radius in the middle view, as shares of its width.
_BLUR = (0.3, 0.39, 0.032)  # the vase
_HOLE = (0.64, 0.215, 0.028)  # the wall
# The same in the top right view, then depth and colour. Most other views look past them.
_FLOATERS = (
    ((0.84, 0.075, 0.062), 3.4, (0.85, 0.78, 0.66)),
    ((0.96, 0.225, 0.034), 3.8, (0.95, 0.55, 0.2)),
    ((0.24, 0.018, 0.026), 4.0, (0.9, 0.62, 0.52)),
)
_WISPS = 40  # Gaussians in a floater
_COARSE = 0.004  # the size of the blurred patch's Gaussians, as a share of the width


def damage(splats: Splats, rig: Rig, reach: float) -> Splats:
    """With floaters, a blurred patch and a hole; worst `reach` views up and to the right."""
    random = np.random.default_rng(3)
    places = rig.camera(0, 0).project(splats.means)[:, :2] / rig.width

    def within(x: float, y: float, radius: float) -> np.ndarray:
        offset = places - (x, y)
        angle = np.arctan2(offset[:, 1], offset[:, 0])
        ragged = 1 + 0.16 * np.sin(3 * angle + 1) + 0.1 * np.sin(5 * angle)
        return np.hypot(*offset.T) < radius * ragged * random.normal(1, 0.08, len(splats))

    # Too few Gaussians, each too large, as where densification never happened.
    blurred = within(*_BLUR)
    scales, opacities = splats.scales.copy(), splats.opacities.copy()
    size = _COARSE * rig.width / rig.focal * splats.means[blurred, 2:]
    scales[blurred] = size * random.uniform(0.8, 2.2, (blurred.sum(), 3))
    opacities[blurred] = 0.5
    share = 0.5 / (_COARSE * rig.width) ** 2
    kept = ~within(*_HOLE) & ~(blurred & (random.random(len(splats)) > share))

    parts = [[array[kept] for array in (splats.means, scales, splats.quats, opacities, splats.sh)]]
    corner, bands = rig.camera(reach, -reach), splats.sh.shape[1]
    parts += [_floater(corner, *floater, bands, random) for floater in _FLOATERS]
    means, scales, quats, opacities, sh = map(np.concatenate, zip(*parts, strict=True))
    return Splats(means, scales, quats, opacities, sh, rig=splats.rig)


def _floater(
    camera: Camera,
    circle: tuple[float, float, float],
    depth: float,
    color: tuple[float, float, float],
    bands: int,
    random: np.random.Generator,
) -> list[np.ndarray]:
    """Means, scales, quaternions, opacities and harmonics of a cloud of blobs and needles."""
    x, y, radius = np.multiply(circle, camera.width)
    size = radius * depth / camera.fx
    means = camera.unproject(x, y, depth) + random.normal(0, 0.5 * size, (_WISPS, 3))
    scales = size * random.uniform((0.25, 0.03, 0.02), (0.7, 0.25, 0.1), (_WISPS, 3))
    sh = np.zeros((_WISPS, bands, 3))
    sh[:, 0] = (np.multiply(color, random.uniform(0.6, 1.2, (_WISPS, 1))) - 0.5) / SH_C0
    quats = units(random.normal(size=(_WISPS, 4)))
    return [means, scales, quats, random.uniform(0.35, 0.85, _WISPS), sh]
