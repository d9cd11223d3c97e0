"""Wang et al.'s CrossScore: a view's SSIM map, predicted from photos taken elsewhere."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from ...errors import InputError
from ...files import stamp_of, write_bytes
from ...formats.source import parsing
from ...formats.torch_file import TorchFile
from ...image import Image
from ..evidence import Evidence
from ..metric import Score
from ..weights import CROSSSCORE, OWN_CROSSSCORE
from . import dino
from .dino import PATCH
from .tensors import computing, damaged, ready, to_plane

_WIDTH = 384
_AUTHORS_SIDE = 518  # pixels
_OWN = "trained by the user with plenoscope; not the weights of CrossScore's authors"


class Head(nn.Module):
    """All that follows DINOv2. Its parts are named as in the authors' checkpoint."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.side = side  # the short side of the pictures that it was trained on
        self.pos_enc_fn = nn.Module()
        self.pos_enc_fn.register_buffer("PE", 0.02 * torch.randn(1, 40, 40, _WIDTH))
        layer = nn.TransformerDecoderLayer(_WIDTH, 8, _WIDTH, 0.0, batch_first=True)
        ending = (
            nn.Linear(_WIDTH, _WIDTH),
            nn.LeakyReLU(),
            nn.Linear(_WIDTH, PATCH**2),
            nn.Sigmoid(),
        )
        self.ref_cross = nn.ModuleDict(
            {"attn": nn.TransformerDecoder(layer, 2), "head": nn.Sequential(*ending)}
        )

    def tokens(self, views: Sequence[torch.Tensor]) -> torch.Tensor:
        """(tokens, 384) from (h, w, 384) features, with their places added."""
        table = self.get_buffer("pos_enc_fn.PE").permute(0, 3, 1, 2)
        places = (
            nn.functional.interpolate(table, view.shape[:2], mode="bilinear", align_corners=True)
            for view in views
        )
        pairs = zip(views, places, strict=True)
        return torch.cat([(view + own[0].permute(1, 2, 0)).flatten(0, 1) for view, own in pairs])

    def forward(self, view: torch.Tensor, memory: torch.Tensor) -> torch.Tensor:
        """(14 h, 14 w) SSIM, from (h, w, 384) features and the photos' `tokens`."""
        decoded = self.ref_cross["attn"](self.tokens([view])[None], memory[None])
        height, width, _ = view.shape
        tiles = self.ref_cross["head"](decoded).reshape(height, width, PATCH, PATCH)
        return tiles.transpose(1, 2).reshape(height * PATCH, width * PATCH)

    def save(self, path: Path) -> None:
        state = {name: values.cpu().contiguous() for name, values in self.state_dict().items()}
        write_bytes(path, save(state, {"weights": _OWN, "side": str(self.side)}))


def measure(own: bool, _: None, test: Image, mask: np.ndarray | None, evidence: Evidence) -> Score:
    path = (OWN_CROSSSCORE if own else CROSSSCORE).path()
    head = _loaded(own, path, stamp_of(path))
    with computing():
        memory = head.tokens(dino.remembered(evidence, head.side))
        return dino.scored(to_plane(head(dino.features(test, head.side), memory)), test, mask)


@lru_cache(2)
def _loaded(own: bool, path: Path, stamp: tuple[int, ...]) -> Head:
    head = Head(_AUTHORS_SIDE)
    try:
        head.load_state_dict(_own_state(path, head) if own else _authors_state(path, head))
    except (RuntimeError, SafetensorError, OSError, KeyError, ValueError) as error:
        raise damaged(path) from error
    return ready(head)


def _authors_state(path: Path, head: Head) -> dict[str, torch.Tensor]:
    """Its copy of DINOv2 is left, since that was frozen in training."""
    with parsing(path), TorchFile(path) as file:
        saved = file.content["state_dict"]
        return {
            name: torch.tensor(file.array(saved[f"model.{name}"])) for name in head.state_dict()
        }


def _own_state(path: Path, head: Head) -> dict[str, torch.Tensor]:
    with safe_open(path, "pt") as file:
        about = file.metadata() or {}
        if about.get("weights") != _OWN or not PATCH <= int(about["side"]) <= 2 * _AUTHORS_SIDE:
            raise InputError(path, "was not made by `plenoscope train-crossscore`. Give its file.")
        head.side = int(about["side"])
        return {name: file.get_tensor(name) for name in head.state_dict()}
