"""Masks: which pixels of each view count towards its score."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from .capture import Capture
from .comparison import Comparison
from .errors import InputError
from .formats.pictures import picture_files
from .image import Image, orientation_and_size, picture_size, read_image, same_shape
from .views import Picture


class Masks:
    """A folder with a mask named like each view (`name.png` or `name.jpg.png`), or one file."""

    def __init__(self, path: Path, comparison: Comparison) -> None:
        if not path.exists():
            raise InputError(path, "no such mask folder. Check the path.")
        self.path = path
        self._comparison = comparison
        self._photos: Sequence[Picture] = next(
            (e.pictures for e in comparison.entries if e.pictures), ()
        )
        self._in_capture = any(isinstance(e.scene, Capture) for e in comparison.entries)
        self.files = [path] * len(comparison) if path.is_file() else self._find_all()

    def _find_all(self) -> list[Path]:
        folders = [self.path, *sorted(p for p in self.path.rglob("*") if p.is_dir())]
        files = [file for folder in folders for file in picture_files(folder)]
        stems = [(file.relative_to(self.path).with_suffix(""), file) for file in files]
        known: dict[str, list[Path]] = {}
        for ending in (False, True):  # a later, closer match replaces a looser one
            for whole in (False, True):
                found = defaultdict(list)
                for stem, file in stems:
                    key = stem if ending else stem.with_suffix("")
                    found[(key.as_posix() if whole else key.name).casefold()].append(file)
                known |= found
        names = self._comparison.view_names
        if missing := [name for name in names if name.casefold() not in known]:
            message = f"has no mask for {len(missing)} of {len(names)} views. Add {missing[0]}.png"
            raise InputError(self.path, f"{message}, and one for each of the others.")
        for name in names:
            if len(rivals := known[name.casefold()]) > 1:
                message = f"has several masks for {name}: {rivals[0]} and {rivals[1]}."
                raise InputError(self.path, f"{message} Name the folder of the right ones.")
        return [known[name.casefold()][0] for name in names]

    def __getitem__(self, view: int) -> np.ndarray:
        """(H, W) bool: true where the mask is brighter than half its own maximum."""
        file = self.files[view]
        photo = self._photos[view] if self._photos else None
        size = photo.whole or photo.size if photo else self._comparison.cameras[view].size
        # Its EXIF rotation counts as a photo's does: in a capture, only to give it the shape.
        stored = self._in_capture and same_shape(picture_size(file, upright=False), size)
        turn, own = orientation_and_size(file, upright=not stored)
        if not same_shape(own, size):
            message = "is {}x{} pixels, but its view is {}x{}.".format(*own, *size)
            raise InputError(file, f"{message} Give it the view's shape.")
        mask = read_image(file, turn, coverage=True)
        mask = Image(
            cv2.resize(mask.samples, size, interpolation=cv2.INTER_NEAREST_EXACT), mask.peak
        )
        red, green, blue = cv2.split((photo.rectify(mask) if photo else mask).samples)
        level = np.maximum(np.maximum(red, green), blue)
        return level > level.max() // 2


def masks_beside(comparison: Comparison) -> Path | None:
    """The reference's own `masks/` folder, if it has one."""
    folder = comparison.reference.scene.path / "masks" if comparison.reference else None
    return folder if folder and folder.is_dir() else None
