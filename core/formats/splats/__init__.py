"""Files of Gaussian splats."""

from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...splats import Splats
from ..settings import Settings
from ..source import Source
from . import checkpoint, dot_splat, gltf, ply, sog, spz

_READERS = {
    ".ply": ply.read,
    ".splat": dot_splat.read,
    ".spz": spz.read,
    ".sog": sog.read_bundle,
    ".glb": gltf.read,
    ".gltf": gltf.read,
    ".pt": checkpoint.read,
    ".pth": checkpoint.read,
    ".ckpt": checkpoint.read,
}
SUFFIXES = set(_READERS)


def read(source: Source) -> Splats | None:
    if source.suffix == ".ksplat":
        raise InputError(source.path, "is a .ksplat, which is not read. Convert it to PLY.")
    if source.suffix in _READERS:
        return _READERS[source.suffix](source.path)
    return sog.read_folder(source)


def as_set(splats: Splats, settings: Settings) -> Splats:
    """With what the user has said of them in scene.toml."""
    if settings.turn:
        splats = splats.moved(
            np.diag([1.0 if axis in (settings.turn, "w") else -1.0 for axis in "xyzw"])
        )
    said = {
        "antialiased": settings.antialiased,
        "known_up": settings.up,
        "aligned": settings.aligned,
    }
    return replace(splats, **{key: value for key, value in said.items() if value is not None})
