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
from .views import Views

_SETTLED = 3e9  # ns; a file this new could change again within one tick of its file system's clock


def hash_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_hash(path: Path) -> str:
    """The file's SHA-256."""
    return file_hashes([path])[0]


def views_hash(views: Views) -> str:
    """Covers the pictures' bytes and names, scene.toml's values, and a capture's cameras."""
    if views.path.is_file():
        return file_hash(views.path)
    pictures = sorted(views.pictures, key=lambda picture: picture.name)
    hashes = file_hashes([picture.path for picture in pictures])
    settings = read_settings(views.path).model_dump(exclude_none=True)
    cameras = cameras_hash(views.cameras) if views.kind == "capture" else None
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
