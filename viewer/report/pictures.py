"""Pictures inside a page."""

import base64

import cv2
import numpy as np

from ...core.image import Image, encode_image

PICTURE_WIDTH = 720  # pixels


def reduced(pixels: np.ndarray, most: int = PICTURE_WIDTH) -> np.ndarray:
    scale = min(1, most / max(pixels.shape[:2]))
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def embedded(pixels: np.ndarray, suffix: str = ".jpeg") -> str:
    """A data address. Details are PNG, so that the only artefacts in them are the test's."""
    return data_address(encode_image(Image(pixels, 255), suffix), suffix)


def data_address(file: bytes, suffix: str) -> str:
    return f"data:image/{suffix[1:]};base64,{base64.b64encode(file).decode()}"
