"""Decides which picture of a test stands for which view of its reference."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .errors import InputError
from .light_field import LightField
from .likeness import PLAINLY, RATHER, Likeness
from .paths import serpentine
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
    tables, margin = [table], PLAINLY
    if not test.layout.declared:
        # It may follow its own names, be mirrored, or be a renamed copy of the reference.
        runs = [] if test.running is None else _scans(test)
        turned = [t for own in (table, *runs) for t in (own, own.T)]
        tables = [t[::i, ::j] for t in turned for i in (1, -1) for j in (1, -1)]
        if test.layout[1:] != reference.layout[1:] or runs:
            margin = RATHER
            if sorted(test.names) == sorted(reference.names):
                places = {name: view for view, name in enumerate(test.names)}
                tables.insert(0, np.reshape([places[n] for n in reference.names], reference.shape))
    if not (tables := [t for t in tables if t.shape == reference.shape]):
        raise InputError(test.path, f"{_grids(test, reference)} Set [grid] in its scene.toml.")
    check_size(test.pictures[0], reference.size, reference.path)
    likeness = Likeness()
    best = likeness.best_table(tables, test, reference, margin)
    if not np.array_equal(best, table):
        whole = test.whole if ours is not test else None
        test = test.select(
            best, "its views match the reference's in another order than their names suggest"
        )
        test.whole = whole or test
    _check_places(test, reference, likeness, margin)
    return test.in_rig_of(reference)


def _scans(field: LightField) -> list[np.ndarray]:
    """Its views in raster and serpentine order, along either side of the grid."""
    assert field.running is not None
    places = {picture: view for view, picture in enumerate(field.pictures)}
    run = np.array([places[picture] for picture in field.running.flat])
    shapes = dict.fromkeys([field.running.shape, field.running.shape[::-1]])
    return [own.reshape(shape) for shape in shapes for own in (run, run[serpentine(*shape)])]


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


def _check_places(
    test: LightField, reference: LightField, likeness: Likeness, margin: float
) -> None:
    """Where the names do not vouch for the pairing, the pixels must not speak against it."""
    doubted = not test.layout.declared and test.names != reference.names
    if sorted(test.whole.shape) != sorted(reference.whole.shape):
        small, large = sorted((test, reference), key=lambda field: len(field.whole))
        stray = likeness.stray(small, large, RATHER)
        cause = f"{_grids(test, reference)} The smaller one is not the other's centre"
        remedy = "Copy the matching views into a folder of their own."
    else:
        stray = doubted and likeness.stray(test, reference, margin)
        cause = f"covers other views than {reference.path}, or has them in another order"
        remedy = "Give both the same views, named alike. If they do pair, set its [grid]."
    if stray := stray or (doubted and likeness.namesake(test, reference)):
        match = f"its {stray[0].name} is most like the other's {stray[1].name}"
        raise InputError(test.path, f"{cause}: {match}. {remedy}")


def check_size(picture: Picture, size: tuple[int, int], owner: Path) -> None:
    if picture.size != size:
        message = "is {}x{} pixels, but that view of {} is {}x{}.".format(
            *picture.size, owner, *size
        )
        raise InputError(
            picture.path, f"{message} Make both one size: nothing is resized for scoring."
        )
