"""IW-SSIM from piq, and VIF, FSIM, NLPD and MAD from pyiqa.

The libraries give only a number. Each map is made of the very arrays that were pooled into it.
"""

from functools import cache
from typing import Any

import cv2
import numpy as np
import torch

from ...image import Image
from ..maps import Layer, lost_over_scales, summed
from ..metric import Score
from ..ssim import POWERS
from .pictures import full_reference
from .tensors import DEVICE, Watcher, computing, to_plane, to_tensor


def _scored(measure: Any, reference: Image, test: Image, watcher: Watcher | None = None) -> float:
    with computing(watcher):
        return measure(to_tensor(test), to_tensor(reference)).item()


@full_reference(perfect=1, textured=True)
def iw_ssim(reference: Image, test: Image) -> Score:
    from piq import information_weighted_ssim

    sums, scales = [], []  # for each scale, the weighted similarities and the weights

    def watch(name: str, values: Any, options: dict[str, Any], result: Any) -> None:
        if name == "sum" and options.get("dim") == (-2, -1):
            sums[:] = *sums[-1:], (values, result)
        elif name == "div" and len(sums) == 2 and values is sums[0][1]:
            scales.append([to_plane(terms) for terms, _ in sums])

    def draw() -> np.ndarray:
        losses = [
            Layer(1 - (part + 1e-9) / (whole + 1e-9), 2**scale, 5 * 2**scale)
            for scale, (part, whole) in enumerate(scales)
        ]
        return lost_over_scales(losses, POWERS).on(test.size)

    return Score(_scored(information_weighted_ssim, reference, test, watch), draw)


@full_reference(perfect=1, textured=True)
def vif(reference: Image, test: Image) -> Score:
    from pyiqa.archs.vif_arch import VIF

    class Steady(VIF):
        def refparams_vecgsm(self, org: Any) -> Any:
            """In float32 a smooth reference gets negative eigenvalues, and so no score."""
            return super().refparams_vecgsm([band.double() for band in org])

    bits = []  # for each of 8 bands and 9 eigenvalues, those in the test and in the reference

    def watch(name: str, _: Any, __: dict[str, Any], result: Any) -> None:
        if name == "log2":
            bits.append(to_plane(result))

    def densities(side: int) -> np.ndarray:
        layers = []
        for band in range(8):
            stride, skipped = 8 >> band // 2, (1, 1, 2, 3)[band // 2]
            values = np.sum(bits[18 * band + side : 18 * (band + 1) : 2], axis=0)
            layers.append(Layer(values / stride**2, 3 * stride, (3 * skipped + 1) * stride))
        return summed(layers).on(test.size)

    def draw() -> np.ndarray:
        kept, whole = densities(0), densities(1)
        return np.maximum(whole - kept, 0) / (whole + 0.5)  # half a bit keeps flat places quiet

    value = _scored(Steady(), reference, test, watch)
    # Sharpening can pass 1 by a little. Far beyond, it is dividing by next to no information.
    return Score.empty("flat reference") if value > 2 else Score(value, draw)


@full_reference(perfect=1)
def fsim(reference: Image, test: Image) -> Score:
    from pyiqa.archs.fsim_arch import fsim

    sums = []  # the weighted similarities, and the weights

    def watch(name: str, values: Any, options: dict[str, Any], _: Any) -> None:
        if name == "sum" and options.get("dim") == [1, 2, 3]:
            sums.append(to_plane(values))

    def draw() -> np.ndarray:
        side = max(1, round(min(test.size) / 256))
        return Layer.of_blocks(np.maximum(1 - sums[0] / sums[1], 0), side).on(test.size)

    return Score(_scored(fsim, reference, test, watch), draw)


@full_reference(perfect=0)
def nlpd(reference: Image, test: Image) -> Score:
    squares = []  # at each scale

    def watch(name: str, values: Any, _: dict[str, Any], __: Any) -> None:
        if name == "mean":
            squares.append(to_plane(values))

    def draw() -> np.ndarray:
        layers = [Layer(np.sqrt(level) / len(squares), 2**i) for i, level in enumerate(squares)]
        return summed(layers).values

    return Score(_scored(_nlpd(), reference, test, watch), draw)


@cache
def _nlpd() -> torch.nn.Module:
    from pyiqa.archs.nlpd_arch import NLPD

    return NLPD().to(DEVICE)


@full_reference(perfect=0)
def mad(reference: Image, test: Image) -> Score:
    from pyiqa.archs.mad_arch import MAD

    width, height = ((side - 12) // 4 for side in test.size)
    stages = []  # of detection, and of appearance

    def watch(name: str, values: Any, _: dict[str, Any], __: Any) -> None:
        if name == "norm":
            # pyiqa's blocks lie with their colours last, whatever shape it gives them. So its
            # detection stage multiplies places that do not belong together, and has no true map.
            stages.append(to_plane(values.reshape(height, width, 3).mean(2)))

    def draw() -> np.ndarray:
        usual = np.sqrt(np.mean(np.square(stages[1]))) + 1e-12
        return Layer(stages[1] * value / usual, 4, 7.5).on(test.size)

    value = _scored(MAD(), reference, test, watch)
    # For that reason, and since it ignores what is dark in the reference, it can miss gross faults.
    gap = cv2.blur(cv2.absdiff(reference.samples, test.samples), (16, 16))
    if value < 1 and gap.max() > test.peak / 16:
        return Score.empty("blind to this difference")
    return Score(value, draw)
