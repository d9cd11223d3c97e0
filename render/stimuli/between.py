"""Makes the pictures between two views, as video interpolation does: by flow or by a network."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...core.errors import InputError, PlenoscopeError
from ...core.files import read_bytes

# Two (H, W, 3) float32 pictures and the steps from one to the other, to the pictures between.
Between = Callable[[np.ndarray, np.ndarray, int], list[np.ndarray]]

_LEAST_SIDE = 32  # pixels, for the flow's patches
_BLOCK = 64  # pixels; networks halve a picture several times


def by_flow(first: np.ndarray, last: np.ndarray, steps: int) -> list[np.ndarray]:
    """DIS optical flow each way, taken to each step as in Super SloMo (Jiang et al., 2018)."""
    height, width = first.shape[:2]
    greys = (cv2.cvtColor(own, cv2.COLOR_RGB2GRAY) for own in (first, last))
    a, b = (_padded(cv2.convertScaleAbs(grey, alpha=255), _LEAST_SIDE) for grey in greys)
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    finder.setFinestScale(0)
    unknown: Any = None
    forth, back = (finder.calc(*pair, unknown)[:height, :width] for pair in ((a, b), (b, a)))
    places = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)

    def moved(picture: np.ndarray, flow: np.ndarray) -> np.ndarray:
        return cv2.remap(
            picture, places + flow, unknown, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE
        )

    return [
        (1 - t) * moved(first, t * (t * back - (1 - t) * forth))
        + t * moved(last, (1 - t) * ((1 - t) * forth - t * back))
        for t in (step / steps for step in range(1, steps))
    ]


class Network:
    """An ONNX model of the picture half-way. It is a graph of operators, and holds no code."""

    def __init__(self, file: Path) -> None:
        try:
            import onnxruntime
        except ImportError as error:
            raise PlenoscopeError(
                "Networks need an extra. In the project's folder, run: pip install '.[networks]'"
            ) from error
        self._file, content, options = file, read_bytes(file), onnxruntime.SessionOptions()
        options.log_severity_level = 4
        try:
            self._model = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no base class
            raise InputError(file, "is not an ONNX model. Export it as one file.") from error

    def __call__(self, first: np.ndarray, last: np.ndarray, steps: int) -> list[np.ndarray]:
        if steps & (steps - 1):
            raise InputError(self._file, "makes the view half-way. Use a step of 2, 4, 8 or 16.")
        if steps == 1:
            return []
        middle = self._middle(first, last)
        return [*self(first, middle, steps // 2), middle, *self(middle, last, steps // 2)]

    def _middle(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        pair = [
            np.ascontiguousarray(_padded(own, _BLOCK).transpose(2, 0, 1)[None])
            for own in (first, last)
        ]
        inputs = self._model.get_inputs()
        values = [np.concatenate(pair, axis=1)] if len(inputs) == 1 else pair
        values += [np.full([1] * len(own.shape), 0.5, np.float32) for own in inputs[2:3]]
        try:
            given = dict(zip((own.name for own in inputs), values, strict=True))
            middle = np.asarray(self._model.run(None, given)[0], np.float32)
        except Exception as error:
            cause = f"does not take two pictures of shape {pair[0].shape}: {error}"
            raise InputError(self._file, f"{cause} Export it with free sizes.") from error
        if middle.shape != pair[0].shape or not np.isfinite(middle).all():
            cause = f"does not give a picture of shape {pair[0].shape} with finite values."
            raise InputError(self._file, f"{cause} Make that its first output.")
        return middle[0].transpose(1, 2, 0)[: len(first), : first.shape[1]].clip(0, 1)


def _padded(picture: np.ndarray, unit: int) -> np.ndarray:
    bottom, right = (-side % unit for side in picture.shape[:2])
    return cv2.copyMakeBorder(picture, 0, bottom, 0, right, cv2.BORDER_REPLICATE)
