"""The look that the analysis's plots share, and the pieces that they are built from."""

import math
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

Axes = Any  # Matplotlib's own types refuse pandas columns

GUIDE: Any = {"color": "#999999", "linewidth": 0.8, "zorder": 0}  # of a line that is not data

_WIDTH = 10.5  # inches
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#8c6bb1")
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "plenoscope",
    "text.parse_math": False,  # names are text
}


@contextmanager
def styled() -> Iterator[None]:
    """Around both the making and the saving of a figure."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the text stays text, for the reader's fonts
        yield


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def short(name: str, most: int = 26) -> str:
    plain = "".join(letter if letter.isprintable() else " " for letter in name)
    return plain if len(plain) <= most else f"{plain[: most // 2 - 1]}…{plain[-most // 2 :]}"


def panels(count: int, across: int, height: float, **shared: Any) -> tuple[Figure, list[Axes]]:
    """In rows of up to `across`, each `height` inches tall."""
    across = min(across, count)
    rows = math.ceil(count / across)
    size = _WIDTH * (1 if across > 1 else 0.6), rows * height + 0.5
    figure = Figure(size, layout="constrained")
    axes = list(figure.subplots(rows, across, squeeze=False, **shared).ravel())
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def add_legend(figure: Figure) -> None:
    """One below all the panels, if there is anything to tell apart."""
    found = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        found |= dict(zip(labels, handles, strict=True))
    if len(found) > 1:
        columns = min(6, len(found))
        figure.legend(found.values(), found.keys(), loc="outside lower center", ncols=columns)


def points(ax: Axes, x: Any, y: Any, hue: str, label: str, mark: str = "o", **style: Any) -> None:
    ax.plot(x, y, mark, color=hue, markersize=4, label=short(label), **style)


def intervals(ax: Axes, y: Any, values: Iterable[Any], hue: str, label: str) -> None:
    """Dots on horizontal bars; `values` are the middles, the low ends and the high ends."""
    middle, low, high = values
    ax.hlines(y, low, high, color=hue, linewidth=1.2)
    points(ax, middle, y, hue, label)


def row_places(rows: int, series: int, count: int) -> np.ndarray:
    """(rows,) heights for one of `count` series that share each row."""
    return np.arange(rows) + (series - (count - 1) / 2) * min(0.3, 0.7 / count)


def name_rows(ax: Axes, names: Any) -> None:
    ax.set_yticks(range(len(names)), [short(name) for name in names])
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.locator_params(axis="x", nbins=5)
    ax.grid(axis="x", color="#e6e6e6")
    ax.set_axisbelow(True)
