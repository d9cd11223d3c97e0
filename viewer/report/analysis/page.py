"""The analysis's HTML page."""

import base64
import math
import numbers
import re
from typing import Any

import pandas as pd

from ....core.stats.analysis import Analysis
from ..templates import render_page
from .caveats import caveats
from .methods import methods, summary

_MOST_ROWS = 2000  # of a table on the page; its file has all
_THREE_PLACES = re.compile("spearman|pearson|kendall|ceiling|split|reliability|bt500|with|gain")


def analysis_page(analysis: Analysis, figures: dict[str, bytes]) -> str:
    tables = analysis.tables | {"scores": _best_first(analysis.scores)}
    return render_page(
        "analysis/report.html",
        analysis=analysis,
        summary=summary(analysis),
        caveats=list(caveats(analysis)),
        methods=methods(analysis),
        figures={name: base64.b64encode(svg).decode() for name, svg in figures.items()},
        tables={name: _table(frame) for name, frame in tables.items()},
    )


def _best_first(scores: pd.DataFrame) -> pd.DataFrame:
    """Within each mode and scene, as in the figure."""
    ranked = scores.assign(group=scores.groupby(["mode", "scene"], sort=False).ngroup())
    return ranked.sort_values(["group", "score"], ascending=[True, False]).drop(columns="group")


def _table(frame: pd.DataFrame) -> dict[str, Any] | None:
    """Without empty columns, and with each interval in the cell of its value."""
    if frame.empty:
        return None
    columns: dict[str, list[str | None]] = {}
    for name in frame.columns:
        if name.endswith(("low", "high")):
            columns[next(reversed(columns))].append(name)
        else:
            columns[name] = []
    blank = frame.isna() | (frame == "") | ((frame == "all") & frame.columns.isin(["mode", "lab"]))
    for name in (name for name in columns if f"{name}_threshold" in columns):
        blank[name] &= blank[f"{name}_threshold"]  # a threshold needs its statistic beside it
    same = {"unit"}
    if "unscreened" in frame and frame["unscreened"].equals(frame["score"]):
        same.add("unscreened")
    columns = {c: ends for c, ends in columns.items() if not bool(blank[c].all()) and c not in same}
    rows = [
        [_cell(name, row[name], [row[end] for end in ends]) for name, ends in columns.items()]
        for row in frame[:_MOST_ROWS].to_dict("records")  # pyright: ignore
    ]
    numeric = [pd.api.types.is_numeric_dtype(frame[name]) and name != "kept" for name in columns]
    heads = [name.replace("_", " ") for name in columns]
    return {
        "heads": list(zip(heads, numeric, strict=True)),
        "rows": rows,
        "cut": len(frame) - len(rows),
    }


def _cell(column: str, value: Any, ends: list[float]) -> dict[str, Any]:
    if isinstance(value, bool | str):
        text = value if isinstance(value, str) else "yes" if value else "no"
        return {"text": text, "key": None, "range": ""}
    if math.isnan(value):
        return {"text": "–", "key": "", "range": ""}

    def shown(number: float) -> str:
        if isinstance(number, numbers.Integral):
            return str(number)
        if column == "p":
            return "<0.001" if number < 0.001 else f"{number:.3f}"
        if column == "bpp" or column.endswith("threshold"):
            return f"{number:.3g}".replace("-", "−")
        return f"{number:z.{3 if _THREE_PLACES.match(column) else 2}f}".replace("-", "−")

    interval = f"[{', '.join(map(shown, ends))}]" if ends and not math.isnan(ends[0]) else ""
    return {"text": shown(value), "key": value, "range": interval}
