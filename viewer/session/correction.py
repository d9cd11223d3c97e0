"""A display's colour correction, from a .cube file or an ICC profile."""

from pathlib import Path

import cv2
import numpy as np
from PySide6.QtGui import QColorSpace, QImage

from ...core.errors import InputError
from ...core.files import read_bytes
from ...core.lut import read_cube
from ...render.study.reels import Correction

_STRIP = 8192  # pixels at a time, since Qt keeps the GIL from the thread that swaps


def read_correction(path: Path) -> Correction:
    return read_cube(path) if path.suffix.lower() == ".cube" else _from_icc(path)


def _from_icc(path: Path) -> Correction:
    """From sRGB to the display, relative colorimetric. A baked table would miss near black."""
    display = QColorSpace.fromIccProfile(read_bytes(path))
    if not (display.isValidTarget() and display.colorModel() == QColorSpace.ColorModel.Rgb):
        raise InputError(path, "is not an RGB display's ICC profile. Give one, or a .cube file.")
    transform = QColorSpace(QColorSpace.NamedColorSpace.SRgb).transformationToColorSpace(display)

    def correct(rgb: np.ndarray) -> np.ndarray:
        rgba = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)
        pixels = rgba.reshape(-1, 4)
        for start in range(0, len(pixels), _STRIP):
            strip = pixels[start : start + _STRIP]
            image = QImage(strip.data, len(strip), 1, QImage.Format.Format_RGBX32FPx4)
            done = image.colorTransformed(transform)
            strip[:] = np.frombuffer(done.constBits(), np.float32).reshape(-1, 4)
        return cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)

    return correct
