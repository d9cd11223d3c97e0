"""Finds a model's photos, and fits its cameras to them."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from ...camera import Camera
from ...capture import Capture
from ...errors import InputError
from ...image import SUFFIXES, picture_size, same_shape
from ...paths import Track
from ..pictures import load_lazily, natural_order, view_names
from ..settings import read_settings
from ..source import Source
from .lens import Lens, distorts, pinhole, rectified, scaled

_REDUCED = ("", "_2", "_4", "_8", "_2_png", "_4_png", "_8_png")


class Shot(NamedTuple):
    name: str  # the photo's path below its folder; the ending may differ or be missing
    lens: Lens
    pose: np.ndarray  # (4, 4) world to camera
    held_out: bool = False
    number: int = 0  # its id in a COLMAP model


@dataclass(frozen=True)
class Model:
    file: Path
    shots: list[Shot]
    roots: Sequence[Path]  # where the capture's own folder may be, likeliest first
    folder: str = "images"  # of the photos, in that
    from_colmap: np.ndarray = field(default_factory=lambda: np.eye(4))  # to its own frame

    def __post_init__(self) -> None:
        if not self.shots:
            raise InputError(self.file, "has no posed photos. Compute its cameras again.")
        self.shots.sort(key=lambda shot: natural_order(shot.name))


def from_camera_to_world(rotation: np.ndarray, position: np.ndarray) -> np.ndarray:
    """(4, 4) world to camera, from the camera's OpenCV axes as columns. They may be scaled."""
    pose = np.eye(4)
    with np.errstate(all="ignore"):
        pose[:3, :3] = (rotation / np.linalg.norm(rotation, axis=0)).T
        pose[:3, 3] = -pose[:3, :3] @ position
    return pose


def capture(source: Source, model: Model, folder: str = "", reduce: float = 1) -> Capture:
    """`folder` is where a trainer took the photos from, and `reduce` how much it shrank them."""
    settings = source.settings
    for root, place, found in _places(model, settings.photos or folder):  # noqa: B007
        if found:
            break
    else:
        message = f"has cameras but none of their photos, such as {model.shots[0].name}."
        raise InputError(source.path, f"{message} Put them in {model.folder}/, or use --cameras.")
    if settings.photos and place != root / settings.photos:
        raise InputError(root / settings.photos, "has none of the photos. Correct scene.toml.")
    settings = settings if source.path in (root, model.file) else read_settings(root)
    shots, files = [model.shots[i] for i in found], list(found.values())
    # COLMAP and the trainers ignore EXIF rotation, unless only that gives the camera's shape.
    stored = [picture_size(file, upright=False) for file in files]
    turned = [not same_shape(size, _size(s.lens)) for size, s in zip(stored, shots, strict=True)]
    photos = load_lazily(files, place, Source(root), turned)
    pictures, cameras, notes = [], [], []
    optics = _optics(model)
    rounded = round if settings.reduce or reduce in (1, 2, 4, 8) else int  # as Inria's code does
    for shot, photo in zip(shots, photos, strict=True):
        if not same_shape(photo.size, _size(shot.lens)):
            sizes = "is {}x{} pixels, but its camera is {}x{}.".format(
                *photo.size, *_size(shot.lens)
            )
            raise InputError(photo.path, f"{sizes} Use the original photos, or scaled copies.")
        size = tuple(max(1, rounded(side / (settings.reduce or reduce))) for side in photo.size)
        lens, camera = optics(id(shot.lens), size)
        if distorts(lens):
            notes = [f"photos were resampled to remove {lens.model.name} lens distortion"]
        if size != photo.size or distorts(lens):
            recipe = f"{photo.recipe} {lens.model.name} {lens.params.tolist()}"
            rectify = partial(rectified, lens, camera)
            photo = replace(
                photo, size=camera.size, rectify=rectify, recipe=recipe, whole=photo.size
            )
        pictures.append(photo)
        cameras.append(replace(camera, world_to_camera=shot.pose))
    if missing := len(model.shots) - len(shots):
        notes.append(
            f"{missing} of the model's {len(model.shots)} photos are missing and were skipped"
        )
    views = dict(zip((shot.name for shot in shots), (p.name for p in pictures), strict=True))
    listed = [views.get(name) for name in sorted(shot.name for shot in model.shots)]
    numbered = [views.get(shot.name) for shot in sorted(model.shots, key=lambda shot: shot.number)]
    held_out = [views[shot.name] for shot in shots if shot.held_out]
    held_out = listed[:: settings.hold_out] if settings.hold_out else held_out
    return Capture(
        source.path,
        pictures,
        cameras,
        notes,
        listed=listed,
        numbered=numbered,
        held_out=held_out,
        model=model.file,
        from_colmap=model.from_colmap,
        read_as=(folder, reduce),
    )


def track(source: Source, model: Model) -> Track:
    """At the size of the photos, where they are found."""
    places = [(place, found) for _, place, found in _places(model, source.settings.photos) if found]
    optics, cameras = _optics(model), list[Camera]()
    for i, shot in enumerate(model.shots):
        size = (
            picture_size(file, upright=False) if places and (file := places[0][1].get(i)) else None
        )
        size = size if size and same_shape(size, _size(shot.lens)) else _size(shot.lens)
        cameras.append(replace(optics(id(shot.lens), size)[1], world_to_camera=shot.pose))
    files = [Path(_stem(shot.name) + (_ending(shot.name) or ".png")) for shot in model.shots]
    folders = {file.parent.resolve() for _, found in places for file in found.values()}
    bent = any(distorts(shot.lens) for shot in model.shots)
    named = dict(zip(view_names(files, Path()), cameras, strict=True))
    return Track(named, path=source.path, photos=tuple(folders), rectified=bent)


def find_photo(root: Path, folder: str, name: str) -> Path | None:
    found = (_matches(root / f"{folder}{ending}", [name]) for ending in _REDUCED)
    return next((files[0] for files in found if files), None)


def _optics(model: Model) -> Callable[[int, tuple[int, ...]], tuple[Lens, Camera]]:
    """A lens, by its id, at a size; and its pinhole. Most photos share one, and it is slow."""
    lenses = {id(shot.lens): shot.lens for shot in model.shots}
    return cache(lambda key, size: (lens := scaled(lenses[key], size), pinhole(lens)))


def _places(model: Model, first: str | None) -> Iterator[tuple[Path, Path, dict[int, Path]]]:
    """Each root and folder that may hold the photos, with those that it does hold, by shot."""
    names = [shot.name for shot in model.shots]
    folders = [*filter(None, [first]), *(model.folder + ending for ending in _REDUCED), "."]
    for root in model.roots:
        for folder in dict.fromkeys(folders):
            yield root, root / folder, _matches(root / folder, names)


def _matches(folder: Path, names: Sequence[str]) -> dict[int, Path]:
    """Letter case and the ending may differ, as they do in reduced copies."""

    @cache
    def listing(parent: Path) -> dict[str, Path]:
        files = sorted(parent.iterdir()) if os.path.isdir(parent) else []  # noqa: PTH112
        files = [file for file in files if file.suffix.lower() in SUFFIXES]
        return {file.stem.casefold(): file for file in files} | {file.name: file for file in files}

    found = {}
    for i, name in enumerate(names):
        known, own = listing((folder / name).parent), PurePosixPath(name).name
        if file := known.get(own) or known.get(_stem(own).casefold()):
            found[i] = file
    return found


def _ending(name: str) -> str:
    suffix = PurePosixPath(name).suffix
    return suffix if suffix.lower() in SUFFIXES else ""


def _stem(name: str) -> str:
    return name.removesuffix(_ending(name))


def _size(lens: Lens) -> tuple[int, int]:
    return lens.width, lens.height
