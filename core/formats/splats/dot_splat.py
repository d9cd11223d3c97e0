"""antimatter15's .splat: 32 bytes a Gaussian, with no header and no harmonics."""

from pathlib import Path

import numpy as np

from ...splats import Splats
from .building import build, check_count, from_colour

_RECORD = np.dtype([("mean", "<f4", 3), ("scale", "<f4", 3), ("rgba", "u1", 4), ("quat", "u1", 4)])


def read(path: Path) -> Splats:
    size = path.stat().st_size
    check_count(path, -(-size // _RECORD.itemsize), size // _RECORD.itemsize)
    rows = np.fromfile(path, _RECORD)
    rgba, quats = rows["rgba"] / np.float32(255), rows["quat"] / np.float32(127.5) - 1
    return build(path, [rows["mean"], rows["scale"], quats, rgba[:, 3], from_colour(rgba[:, :3])])
