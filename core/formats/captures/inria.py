"""The cameras.json that Inria's 3DGS code writes beside its splats."""

from functools import cache

import numpy as np

from ..source import Source, read_json
from .lens import make_lens
from .photos import Model, Shot, from_camera_to_world


def read(source: Source) -> Model | None:
    file = source.path if source.suffix == ".json" else source.named("cameras.json")
    if not (file and isinstance(content := read_json(file), list)):
        return None
    made, shots = cache(make_lens), {}
    for one in content:
        name, width, height = one["img_name"], one["width"], one["height"]
        lens = made(width, height, one["fx"], one["fy"], width / 2, height / 2)
        pose = from_camera_to_world(
            *(np.array(one[key], float) for key in ("rotation", "position"))
        )
        name += f" ({one['id']})" if name in shots else ""  # Blender sets repeat their names
        shots[name] = Shot(name, lens, pose)
    return Model(file, list(shots.values()), [file.parent])
