"""A light field as one array: NumPy's .npy, or MATLAB's .mat as LFToolbox writes it."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tokenize import TokenError

import numpy as np

from ...camera import MAX_SIDE
from ...errors import InputError
from ...files import MOST_SQUEEZED
from ...image import Image
from ...light_field import Layout
from ...views import Picture, Views
from ..depth import at_true_depth
from ..settings import UnknownError
from ..source import Source, parsing
from .grid import check_views, light_field, table_of
from .running import from_frames
from .spool import Spool

SUFFIXES = {".npy", ".mat"}

Shape = tuple[int, ...]


def read(source: Source) -> Views | None:
    if source.suffix not in SUFFIXES:
        return None
    path = source.path
    shape, load = _npy(path) if source.suffix == ".npy" else _mat(path)
    order = _axes(path, shape)
    *grid, height, width, _ = ((*shape, 1)[axis] for axis in order)
    check_views(source, count := math.prod(grid))
    if not 0 < min(width, height) <= max(width, height) <= MAX_SIDE:
        raise InputError(path, f"has views of {width}x{height} pixels. Check its axes' order.")

    def arranged() -> np.ndarray:
        return load().reshape(*shape, *[1] * (len(order) - len(shape))).transpose(order)

    def views() -> Iterator[np.ndarray]:
        array = arranged()
        return (array[place][..., :3] for place in np.ndindex(*grid))

    spool = Spool(path, count, views)

    def decode(index: int) -> Image:
        if source.suffix == ".mat":
            return _as_image(source, spool[index])
        with parsing(path):
            return _as_image(source, arranged()[np.unravel_index(index, grid)][..., :3])

    names = ["_".join(f"{i:02d}" for i in place) or path.stem for place in np.ndindex(*grid)]
    size = width, height
    pictures = [Picture(n, path, size, partial(decode, i), recipe=n) for i, n in enumerate(names)]
    pictures = at_true_depth(pictures, source)
    if len(grid) < 2:
        return from_frames(source, pictures, (), "raster")
    return light_field(source, table_of(pictures, grid), Layout("Array", "down", "right"))


def _axes(path: Path, shape: Shape) -> list[int]:
    """Those of the grid, then y, x and the colours; one past the last stands for grey."""
    axes = list(range(len(shape)))
    likely = {3: (2,), 4: (3,), 5: (4, 2, 0)}.get(len(shape), ())
    if len(shape) == 4 and shape[3] not in (1, 3, 4):  # a run of views, or else a grey grid
        likely = [axis for axis in (1, 2) if shape[axis] == 3 != shape[0]]
    colour = next((axis for axis in likely if shape[axis] in (1, 3, 4)), len(shape))
    if len(shape) == 4 and colour == 2:
        return [3, 0, 1, 2]
    axes = [axis for axis in axes if axis != colour]
    if not 2 <= len(axes) <= 4:
        message = f"holds an array of shape {shape}, not (rows, columns, height, width, colours)."
        raise InputError(path, f"{message} Save it in that order.")
    if len(axes) == 4 and min(shape[a] for a in axes[:2]) > max(shape[a] for a in axes[2:]):
        axes = axes[2:] + axes[:2]
    return [*axes, colour]


def _as_image(source: Source, values: np.ndarray) -> Image:
    """(H, W, 1 or 3). Fractions have white at 1, and are kept to 16 bits."""
    values = np.broadcast_to(values, (*values.shape[:2], 3))
    if values.dtype.kind == "u" and values.itemsize <= 2:
        samples = np.array(values, f"u{values.itemsize}", order="C")
        return Image(samples, int(np.iinfo(samples.dtype).max))
    if values.dtype.kind not in "fiu":
        raise InputError(source.path, f"holds {values.dtype}, not numbers. Save it as uint16.")
    with np.errstate(all="ignore"):
        values = np.nan_to_num(np.array(values, np.float32, order="C"), posinf=0).clip(0)
    if not source.settings.bits and np.mean(values > 4) > 0.01:
        cause = "holds numbers far above 1, so which of them is white?"
        raise UnknownError(source.path, cause, bits=8)
    levels = values if source.settings.bits else np.minimum(values, 1) * 65535
    return Image(np.rint(np.minimum(levels, 65535)).astype(np.uint16), 65535)


def _npy(path: Path) -> tuple[Shape, Callable[[], np.ndarray]]:
    """Mapped anew for each view, so that it neither stays in memory nor outlives its file."""
    load = partial(np.lib.format.open_memmap, path, "r")
    try:
        return load().shape, load
    except (TokenError, SyntaxError) as error:
        raise ValueError("its header") from error


def _mat(path: Path) -> tuple[Shape, Callable[[], np.ndarray]]:
    """The variable LF, or else the largest."""
    import h5py
    import scipy.io

    if is_hdf5 := h5py.is_hdf5(path):
        with h5py.File(path) as file:
            own = [name for name in file if isinstance(file.get(name, getlink=True), h5py.HardLink)]
            sets = {name: one for name in own if isinstance(one := file[name], h5py.Dataset)}
            shapes = {
                n: s.shape[::-1]
                for n, s in sets.items()
                if s.shape and not (s.external or s.is_virtual)
            }
    else:
        try:
            shapes = {name: shape for name, shape, _ in scipy.io.whosmat(path)}
        except scipy.io.matlab.MatReadError as error:
            raise ValueError(error) from error
    name = max(shapes, key=lambda name: (name == "LF", math.prod(shapes[name])))
    if math.prod(shapes[name]) > MOST_SQUEEZED * path.stat().st_size:
        raise ValueError("it claims more than it can hold")

    def load() -> np.ndarray:
        if not is_hdf5:
            return scipy.io.loadmat(path, variable_names=[name])[name]
        with h5py.File(path) as file:
            return np.asarray(file[name]).T  # MATLAB stores the last axis first

    return shapes[name], load
