"""Makes a light field of pictures whose two indices are known."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...directions import Motion, agreement, leads, motion
from ...errors import InputError
from ...light_field import Layout, LightField
from ...parallel import for_each
from ...views import Picture
from ..source import Source

MOST_VIEWS = 100_000

_ALONG: Any = ("left", "right"), ("up", "down")


def table_of(pictures: Sequence[Picture], shape: Sequence[int]) -> np.ndarray:
    return np.fromiter(pictures, object, len(pictures)).reshape(shape)


def check_views(source: Source, count: int) -> None:
    if not 0 < count <= MOST_VIEWS:
        raise InputError(source.path, f"has {count:,} views, not 1 to {MOST_VIEWS:,}. Check it.")


def light_field(
    source: Source, table: np.ndarray, usual: Layout, notes: Sequence[str] = ()
) -> LightField:
    """`table` holds the pictures by their first and second index, which `usual` explains."""
    settings, middle = source.settings, table.flat[table.size // 2]
    if odd := next((picture for picture in table.flat if picture.size != middle.size), None):
        sizes = "is {}x{} pixels, but {} is {}x{}".format(*odd.size, middle.path.name, *middle.size)
        raise InputError(odd.path, f"{sizes}. A light field's views must have one size.")
    if settings.grid:
        layout = Layout("scene.toml", settings.grid.first, settings.grid.second)
    elif source.field is not None and source.field.layout.scheme == usual.scheme:
        layout = source.field.layout  # pairing then checks it against the reference's pixels
    elif (layout := _as_seen(table, usual)) != usual:
        seen = f"{layout.first}, {layout.second}, not {usual.first}, {usual.second}"
        notes = [*notes, f"by the parallax, the camera moves {seen}, as the indices rise"]
    table = layout.arrange(table)
    calibration = settings.rig.model_dump(exclude_none=True) if settings.rig else None
    return LightField(source.path, list(table.flat), table.shape, layout, calibration, notes)


def steps(table: np.ndarray, first: int, second: int, gap: int = 1) -> list[Motion | None]:
    """What moves from one view as each index rises. None where that is not plain."""
    places = [(first, second), (first + gap, second), (first, second + gap)]
    inside = [np.less(place, table.shape).all() for place in places]
    view, *others = for_each(3, lambda i: table[places[i]].image() if inside[i] else None)
    assert view
    return for_each(2, lambda i: motion(view, other) if (other := others[i]) else None)


def _as_seen(table: np.ndarray, usual: Layout) -> Layout:
    """The usual layout, with as little changed as the parallax demands."""
    gap = 2 if min(side for side in (*table.shape, 99) if side > 1) > 4 else 1
    first, second = (max(0, side - 1 - gap) // 2 for side in table.shape)
    try:
        found = steps(table, first, second, gap)
    except InputError:  # a damaged view is told when it is wanted
        return usual
    axes = [int(direction in _ALONG[1]) for direction in usual[1:]]
    rising = [direction in ("right", "down") for direction in usual[1:]]
    clear = [i for i in (0, 1) if table.shape[i] > 1]
    if clear and all((step := found[i]) and step.axis != axes[i] for i in clear):
        axes.reverse()
    a, b = found
    if a and b and [a.axis, b.axis] == axes and abs(same := agreement(a, b)) > 0.6:  # noqa: SIM102
        if (same > 0) != (rising[0] == rising[1]):
            across = axes.index(0)
            wrong = across if leads((a, b)[across]) == (not rising[across]) else 1 - across
            rising[wrong] = not rising[wrong]
    return Layout(usual.scheme, *(_ALONG[axis][up] for axis, up in zip(axes, rising, strict=True)))
