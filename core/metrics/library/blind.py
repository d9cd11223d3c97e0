"""BRISQUE, NIQE and PIQE from pyiqa, which need no reference."""

from functools import cache
from typing import Any

import numpy as np
import torch

from ...image import Image
from ..metric import Score
from ..weights import BRISQUE, NIQE
from .pictures import no_reference
from .tensors import computing, damaged, read_tensors, to_tensor

_BLOCK = 16  # PIQE's, pixels


@no_reference
def brisque(image: Image) -> Score:
    from pyiqa.archs.brisque_arch import brisque

    coefficients, vectors = _support_vectors()
    with computing():
        return Score(brisque(to_tensor(image), sv_coef=coefficients, sv=vectors).item())


@no_reference
def niqe(image: Image) -> Score:
    model = _niqe()
    if (image.size[0] // 96) * (image.size[1] // 96) < 2:
        return Score.empty("under two squares of 96 pixels")
    with computing():
        try:
            return Score(model(to_tensor(image)).item())
        except torch.linalg.LinAlgError:  # pyright: ignore[reportPrivateImportUsage]
            return Score.empty("too little texture")


@no_reference
def piqe(image: Image) -> Score:
    from pyiqa.archs.piqe_arch import piqe

    sums = []  # whether each block is active, and its distortion

    def watch(name: str, values: Any, options: dict[str, Any], _: Any) -> None:
        if name == "sum" and options.get("dim") == 1:
            sums.append(values.float().cpu().numpy())

    def draw() -> np.ndarray:
        width, height = image.size
        rows, cols = ((side + side % _BLOCK) // _BLOCK for side in (height, width))
        blocks = np.where(sums[-2], 100 * sums[-1], np.nan).reshape(rows, cols)
        blocks = np.pad(blocks, (0, 1), constant_values=np.nan)
        return blocks.repeat(_BLOCK, 0).repeat(_BLOCK, 1)[:height, :width]

    with computing(watch):
        return Score(piqe(to_tensor(image))[0].item(), draw)  # pyright: ignore


@cache
def _support_vectors() -> tuple[torch.Tensor, torch.Tensor]:
    match read_tensors(path := BRISQUE.path()):
        case torch.Tensor() as coefficients, torch.Tensor() as vectors:
            return coefficients, vectors
    raise damaged(path)


@cache
def _niqe() -> torch.nn.Module:
    from pyiqa.archs.niqe_arch import NIQE as Model

    path = NIQE.path()
    try:
        return Model(pretrained_model_path=str(path))
    except Exception as error:  # what a damaged file raises depends on the damage
        raise damaged(path) from error
