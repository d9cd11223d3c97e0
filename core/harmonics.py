"""The real spherical harmonics of 3DGS, and how their coefficients turn with a scene."""

import numpy as np


def basis(directions: np.ndarray) -> np.ndarray:
    """(N, 16) at (N, 3) unit vectors, in the order and with the signs of a splat file."""
    from scipy.special import sph_harm_y

    x, y, z = directions.T
    polar, azimuth = np.arccos(z.clip(-1, 1)), np.arctan2(y, x)
    columns = []
    for degree in range(4):
        for order in range(-degree, degree + 1):
            wave = sph_harm_y(degree, abs(order), polar, azimuth) * (2**0.5 if order else 1)
            columns.append(wave.imag if order < 0 else wave.real)
    return np.column_stack(columns)


def turning(rotation: np.ndarray) -> np.ndarray:
    """(16, 16): coefficients `turning(R) @ c` give at R d the colour that c gave at d."""
    directions = np.random.default_rng(0).normal(size=(64, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return np.linalg.lstsq(basis(directions @ rotation.T), basis(directions))[0].round(12)
