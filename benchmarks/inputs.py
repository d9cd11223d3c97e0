"""Made-up inputs of any size, from the real test data."""

import sys
from pathlib import Path

import cv2
import numpy as np
from common import data

from plenoscope.core import Camera, Splats, open_scene
from plenoscope.core.image import Image, write_image
from plenoscope.core.orbit import Orbit
from plenoscope.core.parallel import stream
from plenoscope.render import Engine

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from making import DOG, save_capture


def many_gaussians(count: int) -> Splats:
    """Copies of playbot's, jittered and made smaller, with harmonics of degree 3."""
    base, rng = open_scene(data("splats/playbot/0_0")), np.random.default_rng(0)
    rows = rng.integers(len(base), size=count)
    means = base.means[rows] + base.scales[rows] * rng.standard_normal((count, 3), np.float32)
    sh = 0.02 * rng.standard_normal((count, 16, 3), np.float32)
    sh[:, :9] = base.sh[rows]
    return Splats(means, base.scales[rows] / 2, base.quats[rows], base.opacities[rows], sh)


def write_field(
    folder: Path, shape: tuple[int, int], size: tuple[int, int], peak: int = 255, level: float = 1
) -> Path:
    """A picture of shop that slides by two pixels a view."""
    shop, (rows, cols), (width, height) = open_scene(data("light-fields/shop")), shape, size
    wide = cv2.resize(shop.pictures[0].image().to_float(), (width + 2 * cols, height + 2 * rows))
    plane = np.rint(wide * peak * level).astype(np.uint8 if peak == 255 else np.uint16)

    def write(place: tuple[int, int]) -> None:
        down, across = place
        name = f"{across:03d}_{down:03d}.ppm" if peak > 255 else f"view_{down}_{across}.png"
        write_image(folder / name, Image(plane[2 * down :, 2 * across :][:height, :width], peak))

    list(stream(write, np.ndindex(shape)))
    return folder


def write_capture(folder: Path, count: int) -> Path:
    """Photos of the plush dog's splats at 320x240, on a spiral around it."""
    dog, engine = open_scene(data(DOG)), Engine("cpu")
    start = Orbit.framing(dog, Camera.with_fov(320, 240), dog.up)
    cameras = [start.turned(2.4 * i, i / count - 0.3).camera for i in range(count)]
    return save_capture(
        folder,
        cameras,
        stream(
            lambda c: Image(engine.render(dog, c).quantised(255).samples // 8 * 8, 255), cameras
        ),
    )
