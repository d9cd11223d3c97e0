"""Maps a metric's values onto people's scores."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit

LEAST_FOR_LOGISTIC = 8  # stimuli; with fewer, four parameters would fit anything


def fit_mapping(x: np.ndarray, y: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """The four-parameter logistic with the least squared error; a line for few stimuli."""
    middle, spread = np.median(x), x.std() or 1.0

    def basis(values: np.ndarray, shape: np.ndarray | None) -> np.ndarray:
        z = (values - middle) / spread
        curve = z if shape is None else expit((z - shape[0]) / np.exp(shape[1]))
        return np.column_stack([np.ones_like(z), curve])

    # The two levels enter linearly, so only the centre and the log of the width are searched.
    def levels(shape: np.ndarray | None) -> np.ndarray:
        return np.linalg.lstsq(basis(x, shape), y)[0]

    def misses(shape: np.ndarray) -> np.ndarray:
        return basis(x, shape) @ levels(shape) - y

    shape = None
    if len(x) >= LEAST_FOR_LOGISTIC:
        starts = np.array(
            [(centre, width) for centre in (-2, -1, 0, 1, 2) for width in (-2, -0.7, 1.0)]
        )
        start = min(starts, key=lambda shape: np.sum(misses(shape) ** 2))
        shape = least_squares(misses, start, bounds=([-10, -4], [10, 5])).x
    best = levels(shape)
    return lambda values: basis(values, shape) @ best
