"""The checkpoints of gsplat's trainer and of nerfstudio's splatfacto."""

import re
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...splats import Splats
from ..torch_file import TorchFile
from .building import build, check_count, exp, from_colour, joined, sigmoid

_RANK = re.compile(r"(.*rank)\d+(\.\w+)")
_NERFSTUDIO = {"sh0": "features_dc", "shN": "features_rest"}


def read(path: Path) -> Splats:
    """With the files of the other ranks, if it was trained on several GPUs."""
    if not (own := _RANK.fullmatch(path.name)):
        return _one(path)
    others = (
        file
        for file in path.parent.iterdir()
        if (m := _RANK.fullmatch(file.name)) and m.groups() == own.groups()
    )
    return joined(
        path, [_one(file) for file in sorted(others, key=lambda f: (len(f.name), f.name))]
    )


def _one(path: Path) -> Splats:
    with TorchFile(path) as file:
        top = file.content if isinstance(file.content, dict) else {}
        found = top.get("splats") or top.get("pipeline") or top
        tensors = {str(key).rpartition("gauss_params.")[2]: value for key, value in found.items()}
        names = ["means", "scales", "quats", "opacities", "sh0", "shN"]
        names = [name if name in tensors else _NERFSTUDIO.get(name, name) for name in names]
        if missing := [name for name in names if name not in tensors]:
            cause = "a network for its colours" if "features" in tensors else f"no {missing[0]}"
            message = f"has {cause}, so it is not a plain checkpoint of gsplat or splatfacto."
            raise InputError(path, f"{message} Export a PLY from the trainer.")
        means, logs, quats, logits, base, higher = (file.array(tensors[name]) for name in names)
    check_count(path, len(means), len(means))
    base = base.reshape(len(means), 1, 3)
    if "features_dc" in names and not higher.size:  # splatfacto then stores logits of colours
        base = from_colour(sigmoid(base[:, 0]))
    sh = np.concatenate([base, higher], axis=1)
    return build(path, [means, exp(logs), quats, sigmoid(logits).ravel(), sh])
