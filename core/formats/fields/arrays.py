"""A light field as one array: NumPy's .npy, or MATLAB's .mat as LFToolbox writes it."""

import math
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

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

_AXES = {"N": "views", "R": "rows", "C": "columns", "H": "height", "W": "width", "K": "colours"}
# The orders that those may be stored in, by their number. The likeliest come first.
_FORMS = {
    2: ("HW",),
    3: ("HWK", "KHW", "NHW", "HWN"),
    4: ("NHWK", "NKHW", "HWKN", "HWNK", "RCHW", "HWRC"),
    5: ("RCHWK", "HWRCK", "RCKHW", "HWKRC", "KRCHW", "KHWRC"),
}


def read(source: Source) -> Views | None:
    if source.suffix not in SUFFIXES:
        return None
    path = source.path
    shape, load = _npy(path) if source.suffix == ".npy" else _mat(path)
    form = _form(source, shape)
    axes = form if "K" in form else f"{form}K"  # grey has one colour
    order = [axes.index(axis) for axis in _AXES if axis in axes]
    *grid, height, width, _ = ((*shape, 1)[axis] for axis in order)
    check_views(source, count := math.prod(grid))
    if max(width, height) > MAX_SIDE:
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
    words = ", ".join(_AXES[axis] for axis in form)
    notes = [] if order == sorted(order) else [f"its axes are taken to be {words}"]
    if len(grid) < 2:
        return from_frames(source, pictures, notes, "raster")
    return light_field(source, table_of(pictures, grid), Layout("Array", "down", "right"), notes)


def _form(source: Source, shape: Shape) -> str:
    """The first that fits, of those whose views are most like pictures."""
    sides = {form: dict(zip(form, shape, strict=True)) for form in _FORMS.get(len(shape), ())}

    def fits(form: str) -> bool:
        may_be_weighted = len(form) == 5 or form in ("NHWK", "HWK")
        return all(shape) and sides[form].get("K", 1) in ((1, 3, 4) if may_be_weighted else (1, 3))

    def oddness(form: str) -> tuple[bool, int]:
        """Whether it has more views a side than pixels; and how narrow those are, coarsely."""
        own = sides[form]
        short, long = sorted((own["H"], own["W"]))
        counts = (own.get(axis, 0) for axis in ("RC" if form[0] == "N" else "RCN"))
        return max(counts) > short, int(math.log(long / short, 3))

    if not (forms := sorted(filter(fits, sides), key=oddness)):
        message = f"holds an array of shape {shape}, not (rows, columns, height, width, colours)."
        raise InputError(source.path, f"{message} Save it in that order.")
    grey = re.sub("NK|KN", "RC", best := forms[0])
    if grey == best or sides[best]["K"] == 1:
        return best
    # An axis of three beside a run of views may as well be one side of a grey grid.
    rows, cols, settings = sides[grey]["R"], sides[grey]["C"], source.settings
    if settings.rows or settings.cols:
        return grey if (settings.rows or rows, settings.cols or cols) == (rows, cols) else best
    if rows == cols:
        return grey
    if not 1 < (count := sides[best]["N"]) < 9:
        return best
    cause = f"may hold {rows}x{cols} grey views, or {count} in colour."
    raise UnknownError(source.path, cause, rows=rows, cols=cols)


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
    return load().shape, load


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
