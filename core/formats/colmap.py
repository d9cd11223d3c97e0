"""A COLMAP model with its photos."""

import ctypes
import signal
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..cache import CACHE
from ..camera import Camera
from ..errors import InputError
from ..image import Image, same_shape
from ..paths import Track
from ..views import Picture, Views
from .pictures import load_lazily, natural_order, view_names

_MODEL_FOLDERS = ("sparse/0", "sparse", "colmap/sparse/0", ".")
_PHOTO_FOLDERS = ("images", "images_2", "images_4", "images_8", ".")


def read(path: Path) -> Views | None:
    if not (model := _find_model(path)):
        return None
    shots = _read_shots(model)
    for root, folder in _photo_places(path, model):  # noqa: B007
        if present := [name for name in shots if (folder / name).is_file()]:
            break
    else:
        message = f"has a COLMAP model but none of its photos, such as {next(iter(shots))}."
        raise InputError(path, f"{message} Put them in images/ beside sparse/.")

    pictures, cameras, notes = [], [], []
    photos = load_lazily([folder / name for name in present], folder, root)
    for name, photo in zip(present, photos, strict=True):
        lens, pose = shots[name]
        lens = _fitted(lens, photo)
        camera = _pinhole(lens, pose)
        if not lens.is_undistorted():
            rectify = partial(_undistort, lens, camera)
            recipe = f"{photo.recipe} {lens.model.name} {lens.params.tolist()}"
            photo = replace(photo, size=camera.size, rectify=rectify, recipe=recipe)
            notes = [f"photos were resampled to remove {lens.model.name} lens distortion"]
        pictures.append(photo)
        cameras.append(camera)
    if missing := len(shots) - len(present):
        notes.append(f"{missing} of the model's {len(shots)} photos are missing and were skipped")
    return Views(path, pictures, cameras, notes)


def _photo_places(path: Path, model: Path) -> list[tuple[Path, Path]]:
    """The capture's folder and its photos' folder, likeliest first."""
    inside = model in (path, path / "0")
    roots = [path, *(model.resolve().parents[:2] if inside else ())]
    return [(root, root / name) for root in roots for name in _PHOTO_FOLDERS]


def read_cameras(path: Path) -> Track | None:
    """A model's cameras by view name, for when its photos are not at hand."""
    if not (model := _find_model(path)):
        return None
    shots = _read_shots(model)
    names = view_names([model / name for name in shots], model)
    cameras = {name: _pinhole(*shot) for name, shot in zip(names, shots.values(), strict=True)}
    files = [folder / name for _, folder in _photo_places(path, model) for name in shots]
    photos = tuple({file.parent.resolve() for file in files if file.is_file()})
    rectified = not all(lens.is_undistorted() for lens, _ in shots.values())
    return Track(cameras, path=path, photos=photos, rectified=rectified)


def _find_model(path: Path) -> Path | None:
    for folder in (path / name for name in (*_MODEL_FOLDERS, "0")):
        if (folder / "cameras.bin").is_file() or (folder / "cameras.txt").is_file():
            return folder
    return None


@cache
def _pycolmap() -> Any:
    """Imported late: it takes 0.3 s, which other formats should not pay."""
    # Its logger takes SIGTERM over, to print a stack trace. The C calls work on any thread.
    get, put = ctypes.pythonapi.PyOS_getsig, ctypes.pythonapi.PyOS_setsig
    get.restype = ctypes.c_void_p
    handler = ctypes.c_void_p(get(signal.SIGTERM))
    import pycolmap

    put(signal.SIGTERM, handler)
    pycolmap.logging.minloglevel = 3
    return pycolmap


def _read_shots(model: Path) -> dict[str, tuple[Any, np.ndarray]]:
    """pycolmap's camera and the (4, 4) world-to-camera matrix, by photo file name."""
    try:
        found = _pycolmap().Reconstruction(model)
        shots = {
            image.name: (
                found.cameras[image.camera_id].__copy__(),
                np.vstack([image.cam_from_world().matrix(), [0, 0, 0, 1]]),
            )
            for image in found.images.values()
            if image.has_pose
        }
    except (ValueError, RuntimeError, IndexError, MemoryError) as error:
        message = "the COLMAP model is incomplete or damaged. Copy its cameras, images and points3D"
        raise InputError(model, f"{message} files again.") from error
    if not shots:
        raise InputError(model, "the COLMAP model has no posed photos. Run the mapper again.")
    return {name: shots[name] for name in sorted(shots, key=natural_order)}


def _fitted(lens: Any, photo: Picture) -> Any:
    """The lens scaled to the photo, which is often a reduced copy."""
    width, height = photo.size
    if (width, height) == (lens.width, lens.height):
        return lens
    if not same_shape(photo.size, (lens.width, lens.height)):
        sizes = f"is {width}x{height} pixels, but its camera is {lens.width}x{lens.height}."
        raise InputError(
            photo.path, f"{sizes} Use the photos that COLMAP was given, or scaled copies."
        )
    lens.rescale(width, height)
    return lens


def _pinhole(lens: Any, pose: np.ndarray) -> Camera:
    if not lens.is_undistorted():
        pycolmap = _pycolmap()
        # Cropped so that no pixel lies outside the photo, as COLMAP's own undistorter does.
        lens = pycolmap.undistort_camera(pycolmap.UndistortCameraOptions(), lens)
    focal = lens.focal_length_x, lens.focal_length_y
    centre = lens.principal_point_x, lens.principal_point_y
    return Camera(lens.width, lens.height, *focal, *centre, pose)


def _undistort(lens: Any, camera: Camera, image: Image) -> Image:
    def sources() -> np.ndarray:
        x, y = np.meshgrid(np.arange(camera.width) + 0.5, np.arange(camera.height) + 0.5)
        rays = replace(camera, world_to_camera=np.eye(4)).unproject(x.ravel(), y.ravel(), 1.0)
        return (lens.img_from_cam(rays) - 0.5).astype(np.float32).reshape(*x.shape, 2)

    where = CACHE.get((lens.model.name, image.size, *lens.params), sources)
    samples = cv2.remap(image.samples, where, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)  # pyright: ignore
    return Image(samples, image.peak)
