"""Decides which picture of a test stands for which view of its reference."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .errors import InputError
from .image import Image
from .light_field import LightField
from .parallel import for_each
from .paths import serpentine
from .views import Picture, Views

# The share of the error that another order of the views must stay under, to be believed:
_RATHER = 0.9  # where the names leave doubt
_PLAINLY = 0.6  # where they leave none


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
    tables, margin = [table], _PLAINLY
    if not test.layout.declared:
        # It may follow its own names, be mirrored, or be a renamed copy of the reference.
        runs = [] if test.running is None else _both_orders(test)
        turned = [t for own in (table, *runs) for t in (own, own.T)]
        tables = [t[::i, ::j] for t in turned for i in (1, -1) for j in (1, -1)]
        if test.layout[1:] != reference.layout[1:] or runs:
            margin = _RATHER
            if sorted(test.names) == sorted(reference.names):
                places = {name: view for view, name in enumerate(test.names)}
                tables.insert(0, np.reshape([places[n] for n in reference.names], reference.shape))
    if not (tables := [t for t in tables if t.shape == reference.shape]):
        raise InputError(test.path, f"{_grids(test, reference)} Set [grid] in its scene.toml.")
    check_size(test.pictures[0], reference.size, reference.path)
    best = _best_fit(tables, test, reference, margin)
    if not np.array_equal(best, table):
        whole = test.whole if ours is not test else None
        test = test.select(
            best, "its views match the reference's in another order than their names suggest"
        )
        test.whole = whole or test
    if sorted(ours.shape) != sorted(theirs.shape):
        _check_offset(test, reference)
    return test.in_rig_of(reference)


def _both_orders(field: LightField) -> list[np.ndarray]:
    assert field.running is not None
    places = {picture: view for view, picture in enumerate(field.pictures)}
    raster = np.reshape([places[picture] for picture in field.running.flat], field.running.shape)
    return [raster, raster.ravel()[serpentine(len(raster), len(raster.T))].reshape(raster.shape)]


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


def _probes(shape: tuple[int, int]) -> list[tuple[int, int]]:
    """Off the axes of symmetry, in an odd and an even row, and clear of the dark corners."""
    rows, cols = shape
    row, col = (rows - 1) // 4, (cols - 1) // 4
    places = (
        (row, min(col + 1, cols - 1)),
        (min(row + 1, rows - 1), col // 2),
        (rows - 1 - row, col),
    )
    return list(dict.fromkeys(places))


def _errors(pairs: Sequence[tuple[Picture, Picture]]) -> np.ndarray:
    """(N,) mean squared differences of reduced lumas; NaN for a picture that cannot be read."""

    def small(picture: Picture) -> np.ndarray:
        try:
            image = picture.image()
        except InputError:  # told when that view is wanted
            return np.full((1, 1), np.nan)
        part = cv2.resize(image.samples, (256, 256), interpolation=cv2.INTER_AREA)
        return Image(part, image.peak).luma()

    pictures = list(dict.fromkeys(picture for pair in pairs for picture in pair))
    lumas = dict(zip(pictures, for_each(len(pictures), lambda i: small(pictures[i])), strict=True))
    return np.array([np.square(lumas[a] - lumas[b]).mean() for a, b in pairs])


def _best_fit(
    tables: list[np.ndarray], test: LightField, reference: LightField, margin: float
) -> np.ndarray:
    """The first table, unless another matches the reference's pixels better by the margin."""
    if len(tables) == 1:
        return tables[0]
    views = [tables[0][place] for place in _probes(reference.shape)]
    places = [table.ravel().tolist().index(view) for table in tables for view in views]
    pairs = zip(views * len(tables), places, strict=True)
    errors = _errors([(test.pictures[a], reference.pictures[b]) for a, b in pairs])
    errors = np.nan_to_num(errors.reshape(len(tables), -1), nan=1)
    best = int(errors.sum(axis=1).argmin())
    # No probe may be worse, or one misplaced view would turn the whole field round.
    better = (
        errors[best].sum() < margin * errors[0].sum() and (errors[best] <= 1.02 * errors[0]).all()
    )
    return tables[best if better else 0]


def _check_offset(test: LightField, reference: LightField) -> None:
    """A smaller grid is taken for the larger one's centre. Its pixels may show that it is not."""
    small, large = sorted((test, reference), key=lambda field: len(field.whole))
    if large is test and test.layout[1:] != reference.layout[1:]:
        return
    table = np.fromiter(large.whole.pictures, object).reshape(large.whole.shape)
    views = [row * small.cols + col for row, col in _probes(small.shape)]
    spots = [np.argwhere(table == large.pictures[view])[0] for view in views]
    errors = {}
    for shift in ((0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)):
        others: list[Any] = [
            table[tuple(np.clip(spot + shift, 0, np.subtract(table.shape, 1)))] for spot in spots
        ]
        errors[shift] = _errors([*zip((small.pictures[v] for v in views), others, strict=True)])
    own = errors[0, 0]
    if any(one.sum() < _RATHER * own.sum() and (one <= own).all() for one in errors.values()):
        cause = "The smaller one is not the other's centre: its views match others better."
        remedy = "Copy the matching views into a folder of their own."
        raise InputError(test.path, f"{_grids(test, reference)} {cause} {remedy}")


def check_size(picture: Picture, size: tuple[int, int], owner: Path) -> None:
    if picture.size != size:
        message = "is {}x{} pixels, but that view of {} is {}x{}.".format(
            *picture.size, owner, *size
        )
        raise InputError(
            picture.path, f"{message} Make both one size: nothing is resized for scoring."
        )
