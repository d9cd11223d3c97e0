"""A display's colour correction, from a .cube file or an ICC profile."""

from pathlib import Path

import numpy as np
from PySide6.QtGui import QColorSpace, QImage

from ...core.errors import InputError
from ...core.files import read_bytes
from ...core.lut import Lut, read_cube

_SIDE = 86  # so that every third 8-bit level is a node


def read_correction(path: Path) -> Lut:
    return read_cube(path) if path.suffix.lower() == ".cube" else _from_icc(path)


def _from_icc(path: Path) -> Lut:
    """From sRGB to the display, relative colorimetric. Baked, so that there is one colour path."""
    display = QColorSpace.fromIccProfile(read_bytes(path))
    if not (display.isValidTarget() and display.colorModel() == QColorSpace.ColorModel.Rgb):
        raise InputError(path, "is not an RGB display's ICC profile. Give one, or a .cube file.")
    image = QImage(_SIDE, _SIDE**2, QImage.Format.Format_RGBX32FPx4)
    nodes = np.indices((_SIDE,) * 3).reshape(3, -1).T[:, ::-1] / (_SIDE - 1)
    np.frombuffer(image.bits(), np.float32).reshape(-1, 4)[:] = np.c_[nodes, np.ones(len(nodes))]
    srgb = QColorSpace(QColorSpace.NamedColorSpace.SRgb)
    image.applyColorTransform(srgb.transformationToColorSpace(display))
    table = np.frombuffer(image.constBits(), np.float32).reshape(_SIDE, _SIDE, _SIDE, 4)
    return Lut(table[..., :3].clip(0, 1))
