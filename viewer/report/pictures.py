"""Pictures and legends inside a page."""

import base64

import cv2
import numpy as np

from ...core.image import Image, encode_image
from ..style import heat_colours

PICTURE_WIDTH = 720  # pixels


def reduced(pixels: np.ndarray, most: int = PICTURE_WIDTH) -> np.ndarray:
    scale = min(1, most / max(pixels.shape[:2]))
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def embedded(pixels: np.ndarray, suffix: str = ".jpeg") -> str:
    """A data address. Details are PNG, so that the only artefacts in them are the test's."""
    content = base64.b64encode(encode_image(Image(pixels, 255), suffix)).decode()
    return f"data:image/{suffix[1:]};base64,{content}"


def ramp() -> str:
    """The stops of a CSS gradient."""
    return ", ".join(heat_colours(np.linspace(0, 1, 17), (0, 1)))
