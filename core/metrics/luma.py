"""Rounded BT.601 luma, as the authors of SSIM and GMSD take it, and its pyramid."""

import numpy as np

from ..image import Image
from ..jit import f32, inline, kernel, u32
from ..parallel import for_spans

LUMA, PLANE = -1, -2  # in place of a channel's number: the luma of RGB, or a plane as it is


@inline
def read_row(samples: np.ndarray, channel: int, out: np.ndarray) -> None:
    """(3 W,) samples, or (W,) of a plane, into (W,) float32."""
    if channel == LUMA:
        for x in range(len(out)):
            red, green, blue = u32(samples[3 * x]), u32(samples[3 * x + 1]), u32(samples[3 * x + 2])
            thousandths = u32(u32(299) * red + u32(587) * green + u32(114) * blue + u32(500))
            out[x] = np.int32(thousandths // u32(1000))
    elif channel == PLANE:
        for x in range(len(out)):
            out[x] = samples[x]
    else:
        own = samples[channel:]
        for x in range(len(out)):
            out[x] = own[3 * x]


def halved(picture: Image | np.ndarray) -> np.ndarray:
    """Means of 2x2 squares of a picture's luma or of a plane. An odd side repeats its edge."""
    if isinstance(picture, Image):
        rows, channel, width = picture.rows(), LUMA, picture.size[0]
    else:
        rows, channel, width = picture, PLANE, picture.shape[1]
    out = np.empty(((len(rows) + 1) // 2, (width + 1) // 2), f32)
    for_spans(len(out), 272, lambda top, end: _halve(rows, channel, width, top, out[top:end]))
    return out


@kernel
def _halve(rows: np.ndarray, channel: int, width: int, top: int, out: np.ndarray) -> None:
    upper, lower = np.empty(width + 1, f32), np.empty(width + 1, f32)
    for y in range(len(out)):
        read_row(rows[2 * (top + y)], channel, upper[:width])
        read_row(rows[min(2 * (top + y) + 1, len(rows) - 1)], channel, lower[:width])
        upper[width], lower[width] = upper[width - 1], lower[width - 1]
        line = out[y]
        for x in range(len(line)):
            line[x] = f32(0.25) * (
                upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
            )
