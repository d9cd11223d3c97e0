"""A COLMAP model, in binary or text."""

import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...files import read_text
from ..source import Source
from .lens import pycolmap
from .photos import Model, Shot

_MODEL_FOLDERS = ("sparse/0", "sparse", "colmap/sparse/0", ".", "0")
_PARTS = ("cameras", "images", "rigs", "frames")
_SPACE = "\u2423"  # stands for one in a photo's name, which COLMAP's text reader would cut there


def read(source: Source) -> Model | None:
    path = source.path
    for folder in (path / name for name in _MODEL_FOLDERS):
        if (folder / "cameras.bin").is_file() or (folder / "cameras.txt").is_file():
            break
    else:
        return None
    found = _reconstruction(folder, with_points=False)
    lenses = {key: lens.__copy__() for key, lens in found.cameras.items()}
    shots = [
        Shot(
            image.name.replace(_SPACE, " ").replace("\\", "/"),
            lenses[image.camera_id],
            np.vstack([image.cam_from_world().matrix(), [0, 0, 0, 1]]),
            number=image.image_id,
        )
        for image in found.images.values()
        if image.has_pose
    ]
    for lens in (shot.lens for shot in shots):
        if not lens.focal_length_idxs():  # asking for its focal length would crash pycolmap
            message = f"has a lens that is not read ({lens.model.name})."
            raise InputError(folder, f"{message} Cut its photos into perspective views first.")
    inside = folder in (path, path / "0")
    return Model(folder, shots, [path, *(folder.resolve().parents[:3] if inside else ())])


def read_points(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """A model's (N, 3) sparse points and their colours, with white at 1."""
    points = _reconstruction(folder, with_points=True).points3D
    found = [[*point.xyz, *point.color / 255] for _, point in sorted(points.items())]
    return tuple(np.reshape(found, (-1, 2, 3)).swapaxes(0, 1))  # pyright: ignore


def _reconstruction(folder: Path, with_points: bool) -> Any:
    """Read from a copy, which may leave out the points: they are slow, and often not shipped."""
    ending = ".bin" if (folder / "cameras.bin").is_file() else ".txt"
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / f"points3D{ending}").write_bytes(bytes(8 if ending == ".bin" else 0))
        for part in (*_PARTS, *["points3D"] * with_points):
            file, copy = folder / f"{part}{ending}", Path(name) / f"{part}{ending}"
            if file.is_file() and ending == ".bin":
                shutil.copyfile(file, copy)
            elif file.is_file():
                copy.write_bytes(_plain(read_text(file), part).encode())
        try:
            return pycolmap().Reconstruction(name)
        except (ValueError, RuntimeError, IndexError, MemoryError) as error:
            message = "the COLMAP model is incomplete or damaged. Copy its files again."
            raise InputError(folder, message) from error


def _plain(text: str, part: str) -> str:
    lines = [line.strip() for line in text.split("\n")]
    for i, line in enumerate(lines if part == "images" else ()):
        if line[:1].isdigit() and re.search(r"\.[a-zA-Z]\w*$", line[-6:]):
            *numbers, name = line.split(None, 9)
            lines[i] = " ".join([*numbers, name.replace(" ", _SPACE)])
    return "\n".join([*lines, ""])
