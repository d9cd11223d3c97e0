"""What codecs are given and give back: views as 10-bit 4:4:4 YCbCr, BT.709 in full range."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...core.color import RGB_TO_YCBCR, Coding
from ...core.image import Image
from ...core.light_field import LightField

CODING = Coding("bt709", True, 1023)  # full range, so that no level of a 10-bit field is lost

_BLOCK, _LEAST_SIDE = 8, 64  # pixels; x265 needs a whole coding tree unit
_BLACK = np.array([0, 512, 512])


def padded(size: tuple[int, int]) -> tuple[int, int]:
    """The width and height of a video of such views."""
    width, height = (max(side + -side % _BLOCK, _LEAST_SIDE) for side in size)
    return width, height


def to_planes(field: LightField, view: int, size: tuple[int, int]) -> np.ndarray:
    """(3, H, W) uint16, with the right and bottom edges repeated up to this width and height.

    Unlike `to_ycbcr`, it changes the bit depth, and must do so before it rounds.
    """
    image = field.pictures[view].image()
    matrix = np.column_stack([RGB_TO_YCBCR * CODING.peak / image.peak, _BLACK])
    levels = cv2.transform(image.samples.astype(np.float32), matrix)
    samples = np.rint(levels.clip(0, CODING.peak, out=levels), out=levels).astype(np.uint16)
    right, bottom = np.subtract(size, image.size)
    return np.pad(samples.transpose(2, 0, 1), ((0, 0), (0, bottom), (0, right)), "edge")


def to_view(field: LightField, planes: Sequence[np.ndarray]) -> Image:
    """RGB at the field's size and bit depth."""
    return CODING.image(planes, field.size, field.peak)
