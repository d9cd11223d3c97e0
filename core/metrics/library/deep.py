"""DISTS, ST-LPIPS and DeepDC from pyiqa, with weights that we find and read ourselves."""

from functools import cache
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import cv2
from pyiqa.archs import deepdc_arch, dists_arch, stlpips_arch
from torch import nn

from ...image import Image
from ..metric import Score
from ..weights import VGG16, VGG19
from .pictures import full_reference
from .tensors import computing, packaged, ready, to_plane, to_tensor, vgg_features


@full_reference(perfect=0, mapped=False)
def dists(reference: Image, test: Image) -> Score:
    return Score(_distance(_dists(), reference, test))


@full_reference(perfect=0, mapped=False)
def deepdc(reference: Image, test: Image) -> Score:
    return Score(_distance(_deepdc(), reference, test))


@full_reference(perfect=0, averaged=True)
def st_lpips(reference: Image, test: Image) -> Score:
    network, layers = _st_lpips(), []
    hooks = [
        linear.register_forward_hook(lambda _, __, distances: layers.append(to_plane(distances)))
        for linear in network.lins
    ]
    try:
        value = _distance(network, reference, test)
    finally:
        for hook in hooks:
            hook.remove()
    return Score(value, lambda: sum(cv2.resize(layer, test.size) for layer in layers))  # pyright: ignore


def _distance(network: nn.Module, reference: Image, test: Image) -> float:
    with computing():
        return network(to_tensor(test), to_tensor(reference)).item()


def _in_place_of(name: str, features: nn.Sequential) -> Any:
    """pyiqa would have torchvision download its own copy of these weights."""
    return patch(f"torchvision.models.{name}", lambda **_: SimpleNamespace(features=features))


@cache
def _dists() -> Any:
    with _in_place_of("vgg16", vgg_features(VGG16, (2, 2, 3, 3, 3))):
        network = dists_arch.DISTS(pretrained=False)
    for name, values in packaged("dists-pytorch", "DISTS_pytorch/weights.pt").items():
        network.get_parameter(name).data = values.data
    return ready(network)


@cache
def _deepdc() -> Any:
    with _in_place_of("vgg19", vgg_features(VGG19, (2, 2, 4, 4, 4))):
        return ready(deepdc_arch.DeepDC())


@cache
def _st_lpips() -> Any:
    network = stlpips_arch.STLPIPS(pretrained=False, net="alex", variant="shift_tolerant")
    state = packaged("stlpips-pytorch", "stlpips_pytorch/weights/vST0.0/alex_shift_tolerant.pth")
    # pyiqa lists the linear layers a second time, as `lins`.
    state |= {f"lins.{key[3:]}": values for key, values in state.items() if key.startswith("lin")}
    network.load_state_dict(state)
    return ready(network)
