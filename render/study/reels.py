"""Pictures in the form that a screen takes: corrected, at its depth, and four bytes a pixel."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from ...core.disparity import cell_at, disparity_map
from ...core.frame import Frame
from ...core.image import Image
from ...core.jit import kernel, u32
from ...core.light_field import LightField
from ...core.study.cast import Cast
from ...core.study.route import Pose
from ..engine import Engine

Correction = Callable[[np.ndarray], np.ndarray]  # (H, W, 3) float32 with white at 1, in and out


@dataclass(frozen=True)
class Output:
    """The one colour path, from a picture's samples to the screen's."""

    bits: int = 8  # or 10
    correct: Correction | None = None

    def levels(self, image: Image) -> Image:
        frame = Frame(self.correct(image.to_float())) if self.correct else Frame(image)
        return frame.quantised(2**self.bits - 1)

    def packed(self, image: Image, out: np.ndarray | None = None) -> np.ndarray:
        """(H, W) uint32, with red in the lowest bits and an opaque alpha in the highest."""
        samples = self.levels(image).samples
        out = np.empty(samples.shape[:2], np.uint32) if out is None else out
        if self.bits == 8:
            cv2.cvtColor(samples, cv2.COLOR_RGB2RGBA, out.view(np.uint8).reshape(*out.shape, 4))
        else:
            _pack_ten(Image(samples, 1023).rows().reshape(-1), out.reshape(-1))
        return out


@kernel
def _pack_ten(samples: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        red, green, blue = u32(samples[3 * i]), u32(samples[3 * i + 1]), u32(samples[3 * i + 2])
        out[i] = red | green << 10 | blue << 20 | 3 << 30


class LiveReel:
    """One version of a scene in free movement, drawn as the observer goes."""

    def __init__(self, cast: Cast, name: str, engine: Engine, output: Output) -> None:
        self._scene, self._course = cast.version(name).scene, cast.courses["interactive"]
        self._peak, self._engine, self._output = cast.peak, engine, output

    def warm(self, stop: int) -> None:
        """Does the slow work that drawing near a stop needs."""
        if isinstance(field := self._scene, LightField):
            disparity_map(field, cell_at(field, field.offset_of(self._course.cameras[stop])))

    def draw(self, pose: Pose) -> np.ndarray:
        assert self._course.between
        frame = self._engine.render(self._scene, self._course.between(pose))
        return self._output.packed(frame.quantised(self._peak).middle(self._course.route.size))
