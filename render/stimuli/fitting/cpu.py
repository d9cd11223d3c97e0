"""A training step with the `cpu` rasteriser."""

import numpy as np

from ....core.jit import f32, kernel
from ....core.parallel import for_spans
from ...splats.backward import slopes
from .loss import loss_slopes
from .model import BETAS, EPSILON, Lesson, Model, Rates


class Learner:
    def __init__(self, model: Model) -> None:
        self._model = model

    def model(self) -> Model:
        return self._model

    def step(self, lesson: Lesson, rates: Rates) -> float:
        model, errors = self._model, []

        def loss(rgb: np.ndarray) -> np.ndarray:
            by_pixel, error = loss_slopes(rgb, lesson)
            errors.append(error)
            return by_pixel

        rows, by_geometry, by_sh, tug = slopes(model.splats(), lesson.camera, loss)
        width = 3 * model.sh.shape[2]
        sh, sh_rates = model.sh.reshape(3, -1, width), rates.sh.repeat(3)[:width]

        def learn(a: int, b: int) -> None:
            _adam(model.geometry, rows[a:b], by_geometry[a:b], rates.geometry)
            _adam(sh, rows[a:b], by_sh[a:b].reshape(-1, width), sh_rates)
            _note_tugs(model.tugs, rows[a:b], tug[a:b], *lesson.camera.size)

        for_spans(len(rows), 8192, learn)
        return errors[0]


@kernel
def _adam(state: np.ndarray, rows: np.ndarray, slopes: np.ndarray, rates: np.ndarray) -> None:
    keep, keep_square, least = f32(BETAS[0]), f32(BETAS[1]), f32(EPSILON**2)
    for k in range(len(rows)):
        values, means, squares = state[0, rows[k]], state[1, rows[k]], state[2, rows[k]]
        for j in range(len(rates)):
            slope = slopes[k, j]
            # `least` keeps a hidden Gaussian's moments from decaying into slow subnormal numbers.
            means[j] = mean = keep * means[j] + (f32(1) - keep) * slope + least
            square = keep_square * squares[j] + (f32(1) - keep_square) * (slope * slope + least)
            squares[j] = square
            values[j] -= rates[j] * mean / (np.sqrt(square) + f32(EPSILON))


@kernel
def _note_tugs(
    tugs: np.ndarray, rows: np.ndarray, tug: np.ndarray, width: int, height: int
) -> None:
    for k in range(len(rows)):
        tugs[rows[k], 0] += np.sqrt((tug[k, 0] * width) ** 2 + (tug[k, 1] * height) ** 2) / 2
        tugs[rows[k], 1] += 1
