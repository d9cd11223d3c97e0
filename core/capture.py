"""Photos with cameras."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from .camera import Camera
from .views import Picture, Views


class Capture(Views):
    def __init__(
        self,
        path: Path,
        pictures: Sequence[Picture],
        cameras: Sequence[Camera],
        notes: Sequence[str],
        *,
        listed: Sequence[str | None],
        numbered: Sequence[str | None],
        held_out: Iterable[str | None],
        model: Path,
        from_colmap: np.ndarray,
        read_as: tuple[str, float],
    ) -> None:
        super().__init__(path, pictures, cameras, notes)
        # The views' names in the order that trainers count in; None for a missing photo.
        self.listed = list(listed)
        self.numbered = list(numbered)  # the same, in the order of COLMAP's ids
        self.held_out = frozenset(filter(None, held_out))  # the views that it sets aside for tests
        self.model = model  # the file or folder of its cameras
        self.from_colmap = from_colmap  # (4, 4) from the frame of the COLMAP model it was made of
        self.read_as = read_as  # the folder of photos that was asked for, and their reduction
