"""Writes a light field as a folder that `open_scene` reads back."""

from collections.abc import Callable, Iterable
from pathlib import Path

from ...core.files import write_bytes
from ...core.image import Image, write_image
from ...core.light_field import Rig
from ...core.parallel import stream
from ...core.progress import Progress

LazyView = tuple[int, Callable[[], Image]]  # row-major number, and what makes its picture


def view_name(view: int, cols: int) -> str:
    return "view_{:02d}_{:02d}".format(*divmod(view, cols))


def write_field(
    folder: Path,
    shape: tuple[int, int],
    rig: Rig,
    views: Iterable[LazyView],
    progress: Progress,
    stage: str,
) -> None:
    """Make and save the views on all cores, and the rig in `scene.toml`."""
    rows, cols = shape

    def write(view: LazyView) -> None:
        name, image = view_name(view[0], cols), view[1]()
        suffix = ".png" if image.peak in (255, 65535) else ".ppm"  # only PPM records a peak
        write_image(folder / f"{name}{suffix}", image)

    for done, _ in enumerate(stream(write, views), 1):
        progress(stage, done, rows * cols)
    lines = [f"{key} = {float(getattr(rig, key))}\n" for key in ("focal", "baseline", "shift")]
    lines += [f"origin = {list(rig.origin)}\n"] * any(rig.origin)
    write_bytes(folder / "scene.toml", "".join(["[rig]\n", *lines]).encode())
