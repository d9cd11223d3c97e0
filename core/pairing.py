"""Decides which picture of a test stands for which view of its reference."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from .errors import InputError
from .light_field import LightField
from .views import Picture, Views


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """File or folder names without endings, with parent folders added where two would clash."""
    whole = [path.resolve() if path.name in ("", "..") else path.absolute() for path in paths]
    stems = [path if path.is_dir() else path.with_suffix("") for path in whole]
    names = []
    for i, path in enumerate(whole):
        clash = any(
            stem == stems[i] and other != path for stem, other in zip(stems, whole, strict=True)
        )
        parts = (path if clash else stems[i]).parts
        others = [stem.parts for stem, other in zip(stems, whole, strict=True) if other != path]
        depth = 1
        while depth < len(parts) and any(other[-depth:] == parts[-depth:] for other in others):
            depth += 1
        repeats = whole[:i].count(path)
        names.append("/".join(parts[-depth:]) + (f" ({repeats + 1})" if repeats else ""))
    return names


def by_name(views: Views, names: Sequence[str], owner: Path) -> dict[str, Picture]:
    """The pictures named like `owner`'s views. Two lone pictures pair whatever their names."""
    if len(views) == len(names) == 1:
        return {names[0]: views.pictures[0]}
    exact = {picture.name: picture for picture in views.pictures}
    folded = {name.casefold(): picture for name, picture in exact.items() if name not in names}
    found = {name: p for name in names if (p := exact.get(name) or folded.get(name.casefold()))}
    if not found:
        examples = f"({views.names[0]}, against {names[0]})"
        message = f"has no picture named like a view of {owner} {examples}."
        raise InputError(views.path, f"{message} Give matching views the same names.")
    return found


def on_grid(
    test: LightField, reference: LightField, remedy: str = "add --central {}"
) -> LightField:
    """`test` with its views where the reference has them, and with the reference's rig."""
    ours, theirs = test.whole, reference.whole
    if sorted(ours.shape) != sorted(theirs.shape):
        _check_centres(test, reference, remedy)
    elif ours is not test or theirs is not reference:
        # Paired before the cut, which is not the same at both ends of a mirrored axis.
        return on_grid(ours, theirs).central(max(reference.shape)).in_rig_of(reference)
    table = np.arange(len(test)).reshape(test.shape)
    tables = [table]
    if test.layout[1:] != reference.layout[1:] and not test.layout.declared:
        # Names in two schemes: the test may follow its own, or be a renamed copy of the other.
        tables = [t[::i, ::j] for t in (table, table.T) for i in (1, -1) for j in (1, -1)]
        if sorted(test.names) == sorted(reference.names):
            tables.insert(
                0, np.reshape([test.names.index(n) for n in reference.names], reference.shape)
            )
    if not (tables := [t for t in tables if t.shape == reference.shape]):
        raise InputError(test.path, f"{_grids(test, reference)} Set [grid] in its scene.toml.")
    check_size(test.pictures[0], reference.size, reference.path)
    best = _best_fit(tables, test, reference) if len(tables) > 1 else tables[0]
    if not np.array_equal(best, table):
        test = test.select(
            best, "its views match the reference's in another order than their names suggest"
        )
    return test.in_rig_of(reference)


def _grids(test: LightField, reference: LightField) -> str:
    shapes = *test.whole.shape, reference.path, *reference.whole.shape
    return "has {}x{} views, but {} has {}x{}.".format(*shapes)


def _check_centres(test: LightField, reference: LightField, remedy: str) -> None:
    """Grids of two sizes pair only where one can be the other's centre."""
    smaller = min(test.whole, reference.whole, key=len)
    mirrored = test.layout[1:] != reference.layout[1:] and any(test.off_centre)
    if smaller.rows != smaller.cols and min(test.whole.shape + reference.whole.shape) > 1:
        cause = f"Is {smaller.path.name} complete? Only a square can be the other's centre."
    elif test.shape != reference.shape:
        cause = f"If one is the centre of the other, {remedy.format(max(smaller.shape))}."
    elif test.off_centre != reference.off_centre or mirrored:
        cause = "They have different centres. Copy the matching views into a folder of their own."
    else:
        return
    raise InputError(test.path, f"{_grids(test, reference)} {cause}")


def _best_fit(tables: list[np.ndarray], test: LightField, reference: LightField) -> np.ndarray:
    """The first table, unless another plainly matches the reference's pixels better."""

    @cache
    def small(picture: Picture) -> np.ndarray:
        return cv2.resize(picture.image().luma(), (256, 256), interpolation=cv2.INTER_AREA)

    rows, cols = reference.shape
    probes = [(0, cols // 2), (rows // 2, 0), (rows // 4, cols // 4)]  # corners may be black

    def error(table: np.ndarray) -> float:
        pairs = ((test.pictures[table[p]], reference.pictures[p[0] * cols + p[1]]) for p in probes)
        return sum(float(np.mean((small(a) - small(b)) ** 2)) for a, b in pairs)

    best = min(tables, key=error)
    return best if error(best) < 0.9 * error(tables[0]) else tables[0]


def check_size(picture: Picture, size: tuple[int, int], owner: Path) -> None:
    if picture.size != size:
        message = "is {}x{} pixels, but that view of {} is {}x{}.".format(
            *picture.size, owner, *size
        )
        raise InputError(
            picture.path, f"{message} Make both one size: nothing is resized for scoring."
        )
