"""A light field in one picture: a mosaic of views, a Looking Glass quilt, or a lenslet image."""

import re
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from ...directions import agreement
from ...image import SUFFIXES, Image
from ...light_field import Layout, LightField
from ...views import Picture
from ..pictures import load_lazily, picture_files
from ..settings import UnknownError
from ..source import Source
from .grid import check_views, light_field, steps, table_of

Tiling = tuple[str, int, int]  # mosaic, quilt or lenslet; rows and columns

_KINDS = ("mosaic", "quilt", "lenslet")
_QUILT_NAME = re.compile(r"qs(\d+)x(\d+)", re.I)
_LEAST_TILE = 64  # pixels a side, for a tiling that only the pixels show
_MOST_TILES = 20  # each way


def read(source: Source) -> LightField | None:
    if source.path.is_dir() and len(files := picture_files(source.path)) == 1:
        source = replace(source, path=files[0])
    if source.suffix not in SUFFIXES or source.settings.layout == "pictures":
        return None
    (whole,), notes = load_lazily([source.path], source.path.parent, source), []
    if not (tiling := _told(source, whole)):
        if source.like is not None and source.field is None:
            return None
        if not (tiling := _lenslets(whole.image()) or _tiles(whole)):
            return None
        hint = "layout = pictures opens it as one picture"
        notes = ["by its pixels it is a {} of {} rows and {} columns; ".format(*tiling) + hint]
    kind, rows, cols = tiling
    check_views(source, rows * cols)
    if rows > whole.size[1] or cols > whole.size[0]:
        raise UnknownError(source.path, f"is too small for {rows}x{cols} views.", rows=9, cols=9)
    table = _cut(whole, tiling)
    table = table[::-1].reshape(1, -1) if kind == "quilt" else table
    field = light_field(source, table, Layout(kind.capitalize(), "down", "right"), notes)
    field.tiling = (*tiling, whole.size)
    return field


def _told(source: Source, whole: Picture) -> Tiling | None:
    """By scene.toml, by its name, or by a reference that is a picture of the same size."""
    settings, like = source.settings, source.field
    kind = settings.layout if settings.layout in _KINDS else None
    if kind and (settings.rows or settings.cols):
        return kind, settings.rows or settings.cols or 1, settings.cols or settings.rows or 1
    if kind in (None, "quilt") and (named := _QUILT_NAME.search(source.path.stem)):
        return "quilt", int(named[2]), int(named[1])
    if like is not None and like.tiling and like.tiling[3] == whole.size:
        return kind or like.tiling[0], *like.tiling[1:3]
    if (
        kind
        and like is not None
        and whole.size == (like.cols * like.size[0], like.rows * like.size[1])
    ):
        return kind, *like.shape
    if kind:
        raise UnknownError(source.path, f"is a {kind}, but of how many views?", rows=9, cols=9)
    return None


def _cut(whole: Picture, tiling: Tiling) -> np.ndarray:
    """(rows, columns) pictures, as they lie in the whole."""
    kind, rows, cols = tiling
    width, height = whole.size[0] // cols, whole.size[1] // rows
    spare = (whole.size[1] - rows * height) * (kind == "quilt")  # it is filled from the bottom

    def decode(row: int, col: int) -> Image:
        image = whole.image()
        if kind == "lenslet":
            part = image.samples[row::rows, col::cols]
        else:
            part = image.samples[spare + row * height :, col * width :]
        return Image(np.ascontiguousarray(part[:height, :width]), image.peak)

    pictures = [
        Picture(
            f"{(rows - 1 - row) * cols + col:02d}" if kind == "quilt" else f"{row:02d}_{col:02d}",
            whole.path,
            (width, height),
            partial(decode, row, col),
            recipe=f"{whole.recipe} {tiling} {row} {col}",
            shift=whole.shift,
        )
        for row, col in np.ndindex(rows, cols)
    ]
    return table_of(pictures, (rows, cols))


def _lenslets(image: Image) -> Tiling | None:
    """Where every cell of one size is bright in its middle and dark in its corners."""
    width, height = image.size
    pitches = [
        n for n in range(5, 41) if not (width % n or height % n) and min(image.size) >= 64 * n
    ]
    for pitch in pitches:
        part = image.samples[height // pitch // 4 * pitch :][: height // pitch // 2 * pitch, :, 1]
        cells = part.reshape(-1, pitch, width // pitch, pitch)
        cell, middle = cells.mean(axis=(0, 2)), slice(pitch // 3, pitch - pitch // 3)
        # A regular pattern of dots has such cells too, but all alike.
        varied = cells[:, pitch // 2, :, pitch // 2].std() > 0.1 * cell[pitch // 2, pitch // 2]
        if varied and cell[:: pitch - 1, :: pitch - 1].max() < 0.4 * cell[middle, middle].min():
            return "lenslet", pitch, pitch
    return None


def _tiles(whole: Picture) -> Tiling | None:
    """Where the picture repeats itself both ways, with parallax between the repeats."""
    if min(whole.size) < 3 * _LEAST_TILE:
        return None
    small = cv2.resize(whole.image().samples, (720, 720), interpolation=cv2.INTER_AREA)
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).astype(np.float32)
    if (cols := _repeats(grey.T, whole.size[0])) < 2 or (rows := _repeats(grey, whole.size[1])) < 2:
        return None
    if rows * cols < 9:
        return None
    table = _cut(whole, ("mosaic", rows, cols))
    down, across = steps(table, (rows - 1) // 2, (cols - 1) // 2)
    if not (down and across) or abs(agreement(down, across)) < 0.6:
        return None
    if down.axis != across.axis:
        return "mosaic", rows, cols
    return ("quilt", rows, cols) if across.axis == 0 and agreement(down, across) < 0 else None


def _repeats(grey: np.ndarray, side: int) -> int:
    """How many times its rows repeat; `side` is how many it had at full size."""
    detail = cv2.blur(grey, (7, 7)) - cv2.blur(grey, (7, 31))
    energy, likeness = float(np.square(detail).mean()), {1: 0.0}
    spectra = np.fft.rfft(detail[:, ::3])  # along the rows, where parallax may have moved things
    for count in range(2, min(_MOST_TILES, side // _LEAST_TILE) + 1):
        shift = round(len(grey) / count)
        products = np.fft.irfft((spectra[shift::2] * spectra[:-shift:2].conj()).mean(axis=0))
        likeness[count] = (
            float(products[np.arange(-4, 5)].max()) / len(products) / max(energy, 1e-9)
        )
    best = max(likeness, key=likeness.__getitem__)
    return best if likeness[best] > 0.4 else 1
