"""Makes the demo's scenes. Run as a module, it only compiles the kernels that they need last."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np

from ...core.camera import Camera
from ...core.formats import open_scene, ply
from ...core.image import Image
from ...core.light_field import LightField
from ...core.metrics import METRICS
from ...core.progress import Progress
from .. import overlay
from ..context import NoOpenGLError
from ..engine import Engine
from .coding import write_coded
from .field_folder import write_field
from .fitting.cpu import Learner
from .fitting.model import Lesson, Model, Rates, Seeds
from .interpolation import KeyViews
from .still_life.faults import damage
from .still_life.studio import Studio, demo_rig
from .x265 import X265

_CRF = 32
_STEPS = 60  # of the fit


def make_scenes(
    paths: Sequence[Path], engine: Engine, progress: Progress, width: int, side: int
) -> None:
    reference, interpolated, coded, clean, damaged = paths
    rig, reach = demo_rig(width), (side - 1) / 2
    # After installing, compiling is a third of the work, and one process does it on one core.
    with _compiling():
        progress("Lighting the scene", 0, 1)
        studio = Studio(rig)
        progress("Lighting the scene", 1, 1)
        cameras = (
            rig.camera(col - reach, row - reach) for row in range(side) for col in range(side)
        )
        views = enumerate(partial(studio.photograph, camera) for camera in cameras)
        write_field(reference, (side, side), rig, views, progress, "Rendering the views")
        field = open_scene(reference)
        assert isinstance(field, LightField)
        keys = KeyViews(field, (side - 1) // 2)
        with suppress(NoOpenGLError):
            keys.write(keys.warped(keys.field(), engine), interpolated, progress)
        codec = X265(field, "superfast")
        write_coded(codec, codec.encode(_CRF, progress), coded, progress)
    splats = keys.splats(keys.field(), _STEPS, 0, "cpu", progress)
    ply.write(clean, splats)
    ply.write(damaged, damage(splats, rig, reach))


@contextmanager
def _compiling() -> Iterator[None]:
    helper = subprocess.Popen([sys.executable, "-P", "-m", __name__], stderr=subprocess.DEVNULL)
    try:
        yield
        helper.wait()
    finally:
        helper.kill()
        helper.wait()


def _compile() -> None:
    model = Model.sown(Seeds(np.array([[0.0, 0, 1]]), np.ones((1, 3)), np.ones(1), 0.5))
    black, ssim = Image(np.zeros((16, 16, 3), np.uint8), 255), METRICS["ssim"]
    Learner(model).step(
        Lesson(Camera.with_fov(16, 16), black, None), Rates(np.zeros(11, "f4"), np.zeros(16, "f4"))
    )
    distortion = ssim(black, black).distortion
    assert distortion is not None
    overlay.heatmap(black.samples, distortion, ssim.scale, ssim.scale.limits)


if __name__ == "__main__":
    _compile()
