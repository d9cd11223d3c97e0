"""Lenses, as pycolmap's cameras, and the removal of their distortion."""

import ctypes
import signal
from dataclasses import replace
from functools import cache
from typing import Any

import cv2
import numpy as np

from ...cache import CACHE
from ...camera import MAX_SIDE, Camera
from ...image import Image

Lens = Any  # a pycolmap.Camera


@cache
def pycolmap() -> Any:
    """Imported late: it takes 0.3 s, which other formats should not pay."""
    # Its logger takes SIGTERM over, to print a stack trace. The C calls work on any thread.
    get, put = ctypes.pythonapi.PyOS_getsig, ctypes.pythonapi.PyOS_setsig
    get.restype = ctypes.c_void_p
    handler = ctypes.c_void_p(get(signal.SIGTERM))
    import pycolmap

    put(signal.SIGTERM, handler)
    pycolmap.logging.minloglevel = 3
    return pycolmap


def make_lens(width: float, height: float, *params: float, model: str = "PINHOLE") -> Lens:
    """`params` are fx, fy, cx, cy and the model's distortion."""
    return pycolmap().Camera(model=model, width=round(width), height=round(height), params=params)


def scaled(lens: Lens, size: tuple[int, int]) -> Lens:
    lens = lens.__copy__()
    if size != (lens.width, lens.height):
        lens.rescale(*size)
    return lens


def distorts(lens: Lens) -> bool:
    """pycolmap looks only at the coefficients, but a fisheye with none is still no pinhole."""
    return "FISHEYE" in lens.model.name or not lens.is_undistorted()


def pinhole(lens: Lens) -> Camera:
    """At the origin. Cropped so that no pixel lies outside the photo, as COLMAP does."""
    sound = np.isfinite(lens.params).all() and min(lens.focal_length_x, lens.focal_length_y) > 0
    if not (sound and 0 < min(lens.width, lens.height) <= max(lens.width, lens.height) <= MAX_SIDE):
        raise ValueError("a camera's size or focal length is impossible")
    if distorts(lens):
        lens = pycolmap().undistort_camera(pycolmap().UndistortCameraOptions(), lens)
    focal = lens.focal_length_x, lens.focal_length_y
    return Camera(lens.width, lens.height, *focal, lens.principal_point_x, lens.principal_point_y)


def rectified(lens: Lens, camera: Camera, image: Image) -> Image:
    """A photo, reduced to the lens's size if it is larger, as the pinhole would have taken it."""

    def sources() -> np.ndarray:
        x, y = np.meshgrid(np.arange(camera.width) + 0.5, np.arange(camera.height) + 0.5)
        rays = replace(camera, world_to_camera=np.eye(4)).unproject(x.ravel(), y.ravel(), 1.0)
        return (lens.img_from_cam(rays) - 0.5).astype(np.float32).reshape(*x.shape, 2)

    samples, size = image.samples, (lens.width, lens.height)
    if image.size != size:
        samples = cv2.resize(samples, size, interpolation=cv2.INTER_AREA)
    if distorts(lens):
        where = CACHE.get((lens.model.name, size, *lens.params), sources)
        samples = cv2.remap(samples, where, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)  # pyright: ignore
    return Image(samples, image.peak)
