"""Content hashes of scenes. Sessions store them, so their definition must not change."""

import hashlib
import json
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from .camera import Camera
from .errors import InputError
from .files import read_bytes, stamp_of, write_bytes
from .formats.settings import read_settings
from .parallel import stream
from .scene import Scene
from .splats import Splats

_SETTLED = 3e9  # ns; a file this new could change again within one tick of its file system's clock


def hash_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_hash(path: Path) -> str:
    """The file's SHA-256."""
    return file_hashes([path])[0]


def scene_hash(scene: Scene) -> str:
    """Covers the files' bytes, the views' names, scene.toml's values, and a capture's cameras."""
    settings = read_settings(scene.path).model_dump(exclude_none=True)
    if settings.get("layout") == "pictures":  # which only keeps them what they are by default
        del settings["layout"]
    if isinstance(scene, Splats):
        drawn = {key: settings[key] for key in ("turn", "antialiased") if key in settings}
        hashes = file_hashes(scene.files)
        return hashes[0] if scene.files == (scene.path,) and not drawn else hash_of([hashes, drawn])
    if scene.path.is_file() and scene.kind == "images":
        return file_hash(scene.path)
    pictures = sorted(scene.pictures, key=lambda picture: picture.name)
    hashes = file_hashes(
        list(dict.fromkeys(file for picture in pictures for file in picture.files))
    )
    cameras = cameras_hash(scene.cameras) if scene.kind == "capture" else None
    return hash_of([[picture.name for picture in pictures], hashes, settings, cameras])


def cameras_hash(cameras: Iterable[Camera]) -> str:
    """Rounded, so that machines agree."""
    rows = [[*c.size, *c.intrinsics, *c.world_to_camera[:3].ravel()] for c in cameras]
    return hash_of(np.rint(np.multiply(rows, 2**20)).astype(np.int64).tolist())


def file_hashes(files: Sequence[Path], remember: bool = True) -> list[str]:
    """Remembered for as long as no file is touched, since a study may hold tens of gigabytes."""
    stamps = [stamp_of(file) for file in files]
    names = [str(file.absolute()) for file in files]
    memo = user_cache_path("plenoscope") / "hashes" / hash_of([names, stamps])
    with suppress(InputError):
        if len(known := read_bytes(memo).decode("latin-1").split()) == len(files):
            return known
    started = time.time_ns()
    try:
        hashes = list(stream(_sha256, files))
    except OSError as error:
        message = f"cannot be read ({error.strerror}). Check the path."
        raise InputError(error.filename, message) from error
    if remember and all(stamp and started - stamp[-1] > _SETTLED for stamp in stamps):
        with suppress(InputError):
            write_bytes(memo, "\n".join(hashes).encode())
    return hashes


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
