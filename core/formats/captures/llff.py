"""LLFF's poses_bounds.npy, whose rows follow the photos in the order of their names."""

from functools import cache

import numpy as np

from ...errors import InputError
from ..pictures import picture_files
from ..source import Source
from .lens import make_lens
from .photos import Model, Shot, from_camera_to_world

_FOLDERS = ("images", "images_2", "images_4", "images_8")


def read(source: Source) -> Model | None:
    if not (file := source.named("poses_bounds.npy")):
        return None
    rows = np.load(file, mmap_mode="r", allow_pickle=False)[:, :15].reshape(-1, 3, 5).astype(float)
    folders = [source.settings.photos] if source.settings.photos else _FOLDERS
    folder = next((name for name in folders if (file.parent / name).is_dir()), None)
    names = [f"{i:03d}" for i in range(len(rows))]
    if folder:
        names = sorted(photo.name for photo in picture_files(file.parent / folder))
    if len(names) != len(rows):
        message = f"has {len(rows)} cameras, but {folder}/ has {len(names)} photos."
        raise InputError(file, f"{message} Only their order pairs them, so restore the full set.")
    made, shots = cache(make_lens), []
    for name, (down, right, back, position, (height, width, focal)) in zip(
        names, rows.transpose(0, 2, 1), strict=True
    ):
        pose = from_camera_to_world(np.column_stack([right, down, -back]), position)
        shots.append(Shot(name, made(width, height, focal, focal, width / 2, height / 2), pose))
    return Model(file, shots, [file.parent], folder or "images")
