"""DINOv2's patch features, and `cross-patch`: each patch's best match among the photos."""

import hashlib
from functools import cache
from typing import Any

import cv2
import numpy as np
import torch
from torch.nn.functional import normalize
from transformers import Dinov2Config, Dinov2Model
from transformers.utils import logging

from ...cache import Cache
from ...image import Image
from ..evidence import Evidence
from ..maps import within
from ..metric import Score
from ..weights import DINOV2
from .tensors import DEVICE, computing, damaged, ready, to_plane

PATCH = 14  # pixels
_MEAN, _DEVIATION = np.array([(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)], "f4")  # ImageNet's
_SIDE = 322  # pixels, for `cross-patch`
_LONGEST = 3  # times the short side; attention grows with the square of the area

_FEATURES = Cache(512 << 20)


def cross_patch(_: None, test: Image, mask: np.ndarray | None, evidence: Evidence) -> Score:
    with computing():
        own = normalize(features(test, _SIDE), dim=-1)
        theirs = normalize(
            torch.cat([f.flatten(0, 1) for f in remembered(evidence, _SIDE)]), dim=-1
        )
        best = (own @ theirs.T).amax(dim=-1)
    return scored(to_plane(best), test, mask)


def scored(likeness: np.ndarray, test: Image, mask: np.ndarray | None) -> Score:
    """From an (h, w) map that covers the picture, and is 1 at best."""
    lost = within(np.maximum(1 - cv2.resize(likeness, test.size), 0), mask)
    return Score(1 - np.nanmean(lost, dtype=float), lost)


def input_size(size: tuple[int, int], side: int) -> tuple[int, int]:
    """Whole patches, with about `side` pixels on the short side."""
    width, height = (PATCH * round(min(own / min(size), _LONGEST) * side / PATCH) for own in size)
    return width, height


def features(image: Image, side: int) -> torch.Tensor:
    """(h, w, 384)."""
    width, height = size = input_size(image.size, side)
    how = cv2.INTER_AREA if width < image.size[0] else cv2.INTER_LINEAR
    pixels = (cv2.resize(image.to_float(), size, interpolation=how) - _MEAN) / _DEVIATION
    tokens = _network()(
        torch.from_numpy(pixels).to(DEVICE).permute(2, 0, 1)[None]
    ).last_hidden_state
    return tokens[0, 1:].reshape(height // PATCH, width // PATCH, -1)


def remembered(evidence: Evidence, side: int) -> list[torch.Tensor]:
    """The photos' features. They are known by content, as pictures come from another process."""

    def of(photo: Image) -> torch.Tensor:
        key = hashlib.sha256(photo.rows().data).digest(), photo.size, photo.peak, side
        return _FEATURES.get(key, lambda: features(photo, side))

    return [of(witness.photo) for witness in evidence.witnesses]


@cache
def _network() -> Any:
    logging.disable_progress_bar()
    config = Dinov2Config.from_dict(
        {"hidden_size": 384, "num_attention_heads": 6, "image_size": 518}
    )
    path = DINOV2.path()
    try:
        loaded: Any = Dinov2Model.from_pretrained(
            path.parent, config=config, use_safetensors=True, output_loading_info=True
        )
    except Exception as error:  # what a damaged file raises depends on the damage
        raise damaged(path) from error
    network, report = loaded
    if report["missing_keys"]:
        raise damaged(path)
    return ready(network)
