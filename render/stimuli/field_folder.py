"""Writes a light field as a folder that `open_scene` reads back."""

from collections.abc import Callable, Iterable
from pathlib import Path

from ...core.files import write_bytes
from ...core.image import Image, write_image
from ...core.light_field import Rig
from ...core.parallel import stream

Progress = Callable[[int, int], None]  # views done, views in all
LazyView = tuple[int, Callable[[], Image]]  # row-major number, and what makes its picture


def silent(done: int, total: int) -> None:
    """The progress callback of callers that show none."""


def write_field(
    folder: Path, shape: tuple[int, int], rig: Rig, views: Iterable[LazyView], progress: Progress
) -> None:
    """Make and save the views on all cores, and the rig in `scene.toml`."""
    rows, cols = shape

    def write(view: LazyView) -> None:
        (row, col), image = divmod(view[0], cols), view[1]()
        suffix = ".png" if image.peak in (255, 65535) else ".ppm"  # only PPM records a peak
        write_image(folder / f"view_{row:02d}_{col:02d}{suffix}", image)

    for done, _ in enumerate(stream(write, views), 1):
        progress(done, rows * cols)
    lines = [f"{key} = {float(getattr(rig, key))}\n" for key in ("focal", "baseline", "shift")]
    lines += [f"origin = {list(rig.origin)}\n"] * any(rig.origin)
    write_bytes(folder / "scene.toml", "".join(["[rig]\n", *lines]).encode())
