"""Views with one running number: files such as Frame_012.png, and the frames of a video."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...directions import agreement, motion
from ...errors import InputError
from ...light_field import Layout, LightField
from ...views import Picture, Views
from ..pictures import load_lazily, view_files
from ..settings import UnknownError
from ..source import Source
from .grid import light_field, steps, table_of

Order = tuple[str, int, int]  # raster or serpentine, rows, columns

_NUMBER = re.compile(r"(.*\D)?(\d+)(\D*)")
_ORDERS = ("raster", "serpentine")


def read(source: Source) -> Views | None:
    settings, folder = source.settings, source.path
    if not folder.is_dir() or settings.layout not in (None, *_ORDERS):
        return None
    files, notes = view_files(folder)
    told = settings.layout or settings.rows or settings.cols
    run = _longest_run(files) or (files if told else [])
    if not run or (source.like is not None and source.field is None and not told):
        return None
    pictures = load_lazily(run, folder, source)
    if len({picture.size for picture in pictures}) > 1 and not told:
        return None
    if others := len(files) - len(run):
        notes.append(f"pictures that are not views of the grid were left out: {others}")
    return in_order(source, pictures, "raster", notes, sure=bool(told))


def from_frames(
    source: Source, frames: list[Picture], notes: Sequence[str], usual: str = "serpentine"
) -> Views:
    """A video is a light field's serpentine, unless it plainly is not."""
    if len(frames) == 1 or source.settings.layout == "pictures":
        return Views(source.path, frames, (), notes)
    field = in_order(source, frames, usual, notes, sure=True)
    assert field is not None
    return field


def in_order(
    source: Source, pictures: list[Picture], usual: str, notes: Sequence[str], sure: bool
) -> LightField | None:
    """Unless it is `sure` to be a light field, its parallax or its reference must show that."""
    settings, like, count = source.settings, source.field, len(pictures)
    orders = [settings.layout] if settings.layout in _ORDERS else sorted(_ORDERS, key=usual.__ne__)
    if settings.rows or settings.cols:
        rows = settings.rows or count // (settings.cols or 1)
        if rows * (cols := settings.cols or count // rows) != count:
            cause = f"has {count} views, which do not make {rows} rows of {cols}."
            raise UnknownError(source.path, cause, rows=1, cols=count)
        found = _by_parallax(pictures, orders, [(rows, cols)]) or (orders[0], rows, cols)
    elif like is not None and count == len(like):
        shapes = [(count // cols, cols) for cols in dict.fromkeys(like.shape[::-1]) if cols > 1]
        found = _by_parallax(pictures, orders, shapes) or (orders[0], *like.shape)
    else:
        shapes = [(count // cols, cols) for cols in range(2, count // 2 + 1) if count % cols == 0]
        shapes.sort(key=lambda shape: abs(math.log(shape[0] / shape[1])))
        found = _by_parallax(pictures, orders, [*shapes[:12], (1, count)])
    side = math.isqrt(count)
    if not found and side**2 == count and (sure or like is not None):
        found = orders[0], side, side
    elif not found and sure:
        cause = f"has {count} views, and their pixels do not show how these lie on a grid."
        raise UnknownError(source.path, cause, rows=1, layout=orders[0])
    if not found:
        return None
    order, rows, cols = found
    scheme = "One row" if rows == 1 else f"Running index, {order}"
    layout = Layout(scheme, "down", "right")
    field = light_field(source, _arranged(pictures, found), layout, notes)
    field.running = (
        None if settings.layout in _ORDERS else _arranged(pictures, ("raster", rows, cols))
    )
    return field


def _longest_run(files: Sequence[Path]) -> list[Path]:
    """Named alike but for a number that rises in even steps, if those are most of the files."""
    families = defaultdict(list)
    for file in files:
        if match := _NUMBER.fullmatch(file.name.casefold()):
            families[match[1], match[3]].append((int(match[2]), file))
    run = sorted(max(families.values(), key=len, default=[]))
    gaps = {b[0] - a[0] for a, b in zip(run, run[1:], strict=False)}  # noqa: RUF007
    fits = len(run) >= max(4, 0.7 * len(files)) and len(gaps) == 1 and 0 not in gaps
    return [file for _, file in run] if fits else []


def _arranged(pictures: Sequence[Picture], order: Order) -> np.ndarray:
    table = table_of(pictures, order[1:])
    if order[0] == "serpentine":
        table[1::2] = table[1::2, ::-1].copy()
    return table


def _by_parallax(
    pictures: list[Picture], orders: Sequence[str], shapes: Sequence[tuple[int, int]]
) -> Order | None:
    try:
        middle = len(pictures) // 2
        pairs = (middle - 1, middle), (middle - 2, middle), (middle // 2, middle // 2 + 1)
        if not any(motion(pictures[a].image(), pictures[b].image()) for a, b in pairs):
            return None  # as with most folders of photos, which should open at once
        tried = ((order, *shape) for shape in shapes for order in orders)
        return next((order for order in tried if _fits(_arranged(pictures, order))), None)
    except InputError:  # a damaged view is told when it is wanted
        return None


def _fits(table: np.ndarray) -> bool:
    rows, cols = table.shape
    if rows == 1:
        return is_row(table[0])
    # Off the middle column, where a serpentine and a raster are the same. Longer steps show small
    # parallax better, and odd ones tell the two orders apart.
    gap = 3 if min(rows, cols) > 6 else 1
    row, col = rows - 1 - gap, cols - 1 - gap
    signs = set()
    uneven = 2.5 if rows == cols else 1.7  # a grid read twice too wide has steps twice as long
    for place in dict.fromkeys([(row // 2, col // 3), (row // 3, col - col // 4)]):
        down, across = steps(table, *place, gap)
        if not (down and across) or down.axis == across.axis:
            return False
        sizes = sorted(np.abs(step.amounts).mean() for step in (down, across))
        if abs(same := agreement(down, across)) < 0.6 or sizes[1] > uneven * sizes[0]:
            return False
        signs.add(same > 0)
    return len(signs) == 1


def is_row(views: Sequence[Picture]) -> bool:
    """Even steps along one axis. A camera that turns also moves things across it."""
    count = len(views)
    ends = [cols - 1 for cols in range(2, count) if count % cols == 0][-6:]  # of rows, in a grid
    for start in {0, *ends, (count - 1) // 2, count - 3} & set(range(count - 2)):
        near, far = (motion(views[start].image(), views[start + gap].image()) for gap in (1, 2))
        if not (near and far) or near.axis != far.axis or far.purity < 7:
            return False
        if (
            agreement(near, far) < 0.8
            or np.abs(far.amounts).mean() < 1.4 * np.abs(near.amounts).mean()
        ):
            return False
    return count > 2
