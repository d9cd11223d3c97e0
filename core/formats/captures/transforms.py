"""transforms.json, as nerfstudio, instant-ngp and the Blender data sets write it."""

import math
import re
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ...errors import InputError
from ...image import picture_size
from ..source import Source, read_json
from .lens import Lens, make_lens
from .photos import Model, Shot, find_photo, from_camera_to_world

_SPLITS = [f"transforms_{split}.json" for split in ("train", "test", "val")]
_OPENGL = np.diag([1, -1, -1])
_PERSPECTIVE = ("OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "SIMPLE_RADIAL", "RADIAL", "FULL_OPENCV")
# What nerfstudio assumes of a file that has a COLMAP model beside it, and does not say.
_OLD_APPLIED = [[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, -1, 0]]


def read(source: Source) -> Model | None:
    if source.suffix == ".json":
        files = [source.path]
    else:
        whole = source.named("transforms.json")
        files = [whole] if whole else list(filter(None, map(source.named, _SPLITS)))
    contents = [read_json(file) for file in files]
    if not files or not all(isinstance(one, dict) and "frames" in one for one in contents):
        return None
    root, frames = files[0].parent, []
    for file, content in zip(files, contents, strict=True):
        tested = {
            _name(name) for key in ("test", "val") for name in content.get(f"{key}_filenames", ())
        }
        for frame in content["frames"]:
            name = _name(frame["file_path"])
            frames.append((name, content | frame, name in tested or file != files[0]))
    tops = {name.partition("/")[0] if "/" in name else "" for name, *_ in frames}
    folder = top if len(tops) == 1 and (top := tops.pop()) not in ("", "..") else ""
    made, shots, size = cache(make_lens), {}, None
    for name, keys, held_out in frames:
        name = name.removeprefix(f"{folder}/") if folder else name
        if not ("w" in keys and "h" in keys) and size is None:
            photos = (find_photo(root, folder, n.removeprefix(f"{folder}/")) for n, *_ in frames)
            if not (photo := next(filter(None, photos), None)):
                raise InputError(
                    files[0], "gives no size, and has no photos. Add them, or w and h."
                )
            size = picture_size(photo, upright=False)
        matrix = np.array(keys["transform_matrix"], float)
        pose = from_camera_to_world(matrix[:3, :3] @ _OPENGL, matrix[:3, 3])
        shots.setdefault(name, Shot(name, _lens(files[0], keys, size, made), pose, held_out))
    usual = _OLD_APPLIED if (root / "colmap/sparse/0").exists() else np.eye(4)
    applied = np.vstack([np.array(contents[0].get("applied_transform", usual))[:3], [0, 0, 0, 1]])
    return Model(files[0], list(shots.values()), [root], folder or "images", applied)


def _name(path: str) -> str:
    """A path from another machine keeps its last folder."""
    own = PurePosixPath(path.replace("\\", "/"))
    foreign = own.is_absolute() or re.match(r"\w:/", str(own))
    return "/".join(own.parts[1:][-2:]) if foreign and not Path(path).exists() else str(own)


def _lens(file: Path, keys: dict[str, Any], size: tuple[int, int] | None, made: Any) -> Lens:
    width, height = (keys["w"], keys["h"]) if "w" in keys and "h" in keys else size or (0, 0)
    fx, fy = (
        keys.get(f"fl_{axis}")
        or ((angle := keys.get(f"camera_angle_{axis}")) and side / 2 / math.tan(angle / 2))
        for axis, side in (("x", width), ("y", height))
    )
    if not (fx or fy):
        raise KeyError("fl_x or camera_angle_x")
    pinhole = (
        width,
        height,
        fx or fy,
        fy or fx,
        keys.get("cx", width / 2),
        keys.get("cy", height / 2),
    )
    listed = [keys.get(name, 0) for name in ("k1", "k2", "k3", "k4", "p1", "p2")]
    k1, k2, k3, k4, p1, p2 = keys.get("distortion_params") or listed
    model = keys.get("camera_model", "OPENCV")
    if model == "OPENCV_FISHEYE" or keys.get("is_fisheye"):
        return made(*pinhole, k1, k2, k3, k4, model="OPENCV_FISHEYE")
    if model not in _PERSPECTIVE or (k4 and model != "FULL_OPENCV"):
        raise InputError(
            file, f"has a lens that is not read ({model}). Undistort its photos first."
        )
    if k3 or k4:
        rest = keys.get("k5", 0), keys.get("k6", 0)
        return made(*pinhole, k1, k2, p1, p2, k3, k4, *rest, model="FULL_OPENCV")
    return made(*pinhole, k1, k2, p1, p2, model="OPENCV")
