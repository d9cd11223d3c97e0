"""LPIPS 0.1 with VGG (Zhang et al., 2018), from its authors' weights.

The libraries hold all features of both pictures at once, 5 GB at 1080p. Here each stage works in
strips, which gives the same numbers.
"""

from functools import cache

import torch
from torch import nn

from ...image import Image
from ..maps import Layer, summed
from ..metric import Score
from ..weights import VGG16
from .pictures import full_reference
from .tensors import DEVICE, computing, packaged, ready, to_plane, to_tensor, vgg_features

_STAGES = (2, 2, 3, 3, 3)
_SHIFT, _SPREAD = (-0.030, -0.088, -0.188), (0.458, 0.448, 0.450)
_STRIP = 2**25  # features; smaller strips would spend more on their overlap


@full_reference(perfect=0, averaged=True)
def signed(reference: Image, test: Image) -> Score:
    return _measure(reference, test, black=-1)


@full_reference(perfect=0, averaged=True)
def as_in_3dgs(reference: Image, test: Image) -> Score:
    return _measure(reference, test, black=0)


@cache
def _network() -> list[tuple[nn.Sequential, torch.Tensor]]:
    """Each stage without its pooling, and its channels' weights."""
    features, stages, start = ready(vgg_features(VGG16, _STAGES)), [], 0
    linear = packaged("lpips", "lpips/weights/v0.1/vgg.pth")
    for i, count in enumerate(_STAGES):
        weights = linear[f"lin{i}.model.1.weight"].flatten().to(DEVICE)
        stages.append((features[start : start + 2 * count], weights))
        start += 2 * count + 1
    return stages


def _measure(reference: Image, test: Image, black: float) -> Score:
    stages, layers = _network(), []
    with computing():
        shift, spread = (torch.tensor(v, device=DEVICE)[:, None, None] for v in (_SHIFT, _SPREAD))
        pair = [
            (black + (1 - black) * to_tensor(image) - shift) / spread for image in (reference, test)
        ]
        for depth, (stage, weights) in enumerate(stages):
            pair, distances = _through(stage, weights, pair, pooled=depth < len(stages) - 1)
            layers.append(Layer.of_blocks(to_plane(distances), 2**depth))
    value = sum(layer.values.mean(dtype=float) for layer in layers)
    return Score(value, lambda: summed(layers).values)


def _through(
    stage: nn.Sequential, weights: torch.Tensor, pair: list[torch.Tensor], pooled: bool
) -> tuple[list[torch.Tensor], torch.Tensor]:
    """The next stage's two inputs, and this one's (h, w) distances."""
    (height, width), overlap = pair[0].shape[2:], len(stage) // 2
    count = -(-height * width * len(weights) // _STRIP)
    step = 2 * -(-height // (2 * count))
    halves: tuple[list[torch.Tensor], ...] = [], []
    distances = []
    for top in range(0, height, step):
        first, units = max(0, top - overlap), []
        for picture, half in zip(pair, halves, strict=True):
            features = stage(picture[:, :, first : top + step + overlap])
            features = features[:, :, top - first : top - first + step]
            if pooled and features.shape[2] > 1:
                half.append(nn.functional.max_pool2d(features, 2))
            units.append(features.div_(features.square().sum(1).sqrt_() + 1e-10)[0])
        distances.append(torch.tensordot(weights, units[0].sub_(units[1]).square_(), 1))  # pyright: ignore
    return [torch.cat(half, 2) for half in halves if half], torch.cat(distances)
