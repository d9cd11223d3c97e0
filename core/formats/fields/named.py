"""A light field stored as one picture a view, with its place on the grid in the file name."""

import configparser
import math
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...files import read_bytes
from ...light_field import Layout, LightField
from ...likeness import Likeness
from ..pictures import load_lazily, view_files
from ..source import Source
from .grid import MOST_VIEWS, light_field, table_of
from .running import is_row

Places = dict[tuple[int, int], Path]  # by first and second index

_UNLIKE = 0.1  # the error between neighbours that correlate by 0.95
_POSITION = r"_+-?\d+\.\d+"
_TWO_INDICES = r"(?P<first>\d+)[_\-x. ]+(?P<second>\d+)"
_PLAIN = Layout("Row and column", "down", "right")
_SCHEMES = (
    (
        Layout("JPEG Pleno", "right", "down"),
        re.compile(r"(?P<first>\d{3})_(?P<second>\d{3})\.(p[pg]m|pgx)", re.I),
    ),
    (
        Layout("Stanford", "up", "left"),
        re.compile(rf"(?P<head>.*\D)?{_TWO_INDICES}{_POSITION}{_POSITION}.*", re.I),
    ),
    (
        _PLAIN,
        re.compile(
            r"(?P<head>.*\D)?r(?:ow)?_?(?P<first>\d+)[_\- ]*c(?:ol)?_?(?P<second>\d+)\.\w+", re.I
        ),
    ),
    (_PLAIN, re.compile(rf"(?P<head>.*\D)?{_TWO_INDICES}(?P<tail>\D*)\.\w+", re.I)),
)
_HCI = Layout("HCI", "down", "right")
_HCI_NAME = re.compile(r"input_Cam(\d+)\.\w+", re.I)


def read(source: Source) -> LightField | None:
    folder = source.path
    if not folder.is_dir() or source.settings.layout in ("pictures", "raster", "serpentine"):
        return None
    files, notes = view_files(folder)
    if not (found := places_of(folder, files)):
        return None
    layout, places = found
    known = source.field is not None or source.settings.grid or source.settings.rig
    if layout == _PLAIN and not known and _are_photos(source, places):
        return None
    table = complete_table(folder, places)
    if others := len(files) - table.size:
        notes.append(f"pictures that are not views of the grid were left out: {others}")
    pictures = load_lazily(list(table.flat), folder, source)
    return light_field(source, table_of(pictures, table.shape), layout, notes)


def places_of(folder: Path, files: list[Path]) -> tuple[Layout, Places] | None:
    """What the files' names suggest, and those that are views."""
    return _hci_places(folder, files) or _named_places(folder, files)


def _are_photos(source: Source, places: Places) -> bool:
    """Names such as scene1_000 or 2024-05-01 make a thin grid too, but of unlike pictures."""
    counts = [len(set(axis)) for axis in zip(*places, strict=True)]
    if min(counts) > 3 or max(counts) < 5:
        return False
    line = sorted(places, key=lambda place: place if counts[1] > counts[0] else place[::-1])
    try:
        run = load_lazily([places[place] for place in line[: max(counts)]], source.path, source)
        if len({picture.size for picture in run}) > 1:
            return True
        return np.median(Likeness().errors([*pairwise(run[:4])])) > _UNLIKE and not is_row(run)
    except InputError:  # a damaged view is told when it is wanted
        return False


def _named_places(folder: Path, files: list[Path]) -> tuple[Layout, Places] | None:
    """The largest family of names that differ only in two indices, if it looks like a grid."""
    families: dict[tuple[Layout, str, str], list[tuple[tuple[int, int], Path]]] = defaultdict(list)
    for file in files:
        for layout, pattern in _SCHEMES:
            if match := pattern.fullmatch(file.name):
                parts = match.groupdict("")
                family = layout, parts.get("head", "").lower(), parts.get("tail", "").lower()
                families[family].append(((int(parts["first"]), int(parts["second"])), file))
                break
    grids = [(key, named) for key, named in families.items() if _is_grid(dict(named), len(files))]
    if not grids:
        return None
    grids.sort(key=lambda grid: -len(grid[1]))
    (layout, _, _), named = grids[0]
    places = dict(named)
    rivals = [file for place, file in named if places[place] != file]
    rivals += [other[0][1] for _, other in grids[1:] if len(other) == len(named)]
    if rivals:
        message = f"holds more than one set of views, such as {rivals[0].name}."
        raise InputError(folder, f"{message} Keep each set in a folder of its own.")
    return layout, places


def _is_grid(places: Places, file_count: int) -> bool:
    """Tells a grid, even one with holes, from photos that are named by date or by serial."""
    firsts, seconds = (sorted(set(axis)) for axis in zip(*places, strict=True))
    if len(places) < max(2, file_count / 4) or max(firsts[-1], seconds[-1]) > 999:
        return False
    if min(len(firsts), len(seconds)) == 1:
        return len(places) == len(_even_steps(firsts)) * len(_even_steps(seconds))
    return len(places) > 0.6 * len(firsts) * len(seconds)


def _even_steps(indices: list[int]) -> range:
    return range(indices[0], indices[-1] + 1, math.gcd(*np.diff(indices)) or 1)


def _hci_places(folder: Path, files: list[Path]) -> tuple[Layout, Places] | None:
    numbered = {int(match[1]): file for file in files if (match := _HCI_NAME.fullmatch(file.name))}
    if len(numbered) < 2:
        return None
    rows = cols = math.isqrt(max(numbered)) + 1
    if (config := folder / "parameters.cfg").exists():
        parser = configparser.ConfigParser(strict=False, interpolation=None)
        try:
            parser.read_string(read_bytes(config).decode("utf-8-sig"))
            rows = parser.getint("extrinsics", "num_cams_y", fallback=rows)
            cols = parser.getint("extrinsics", "num_cams_x", fallback=cols)
        except (configparser.Error, ValueError) as error:
            raise InputError(config, "is not an HCI parameter file. Restore it.") from error
    if min(rows, cols) < 1 or not max(numbered) < rows * cols <= MOST_VIEWS:
        raise InputError(
            config, f"says {rows}x{cols} views, which does not fit the files. Correct it."
        )
    if len(numbered) < rows * cols:
        missing = next(n for n in range(rows * cols) if n not in numbered)
        message = f"input_Cam{missing:03d} is missing from its {rows}x{cols} grid."
        raise InputError(folder, f"{message} Restore that view.")
    return _HCI, {divmod(number, cols): file for number, file in numbered.items()}


def complete_table(folder: Path, places: Places) -> np.ndarray:
    """(first, second) array of paths."""
    firsts, seconds = (_even_steps(sorted(set(axis))) for axis in zip(*places, strict=True))
    missing = [(a, b) for a in firsts for b in seconds if (a, b) not in places]
    if missing:
        example = next(iter(places.values())).name
        raise InputError(
            folder,
            f"the view with indices {missing[0][0]}, {missing[0][1]} is missing "
            f"({len(missing)} of {len(firsts) * len(seconds)} in all; "
            f"the others are named like {example}). Restore the full grid.",
        )
    return np.array([[places[a, b] for b in seconds] for a in firsts], object)
