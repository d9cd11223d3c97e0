"""Reads metrics' values, and lines them up with the stimuli that have votes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from ..metrics import METRICS
from ..tables import Row, read_table
from .vote_tables import folded
from .votes import Key

Measure = tuple[str, str]  # metric and pooling

_NOT_METRICS = {"", "scene", "stimulus", "family", "path", "bpp", "note", "pooling", "view"}
_MISSING = {"nan", "na", "n/a", "inf", "-inf", "infinity"}


@dataclass
class MetricValues:
    pooled: dict[Measure, np.ndarray] = field(default_factory=dict)  # (S,), NaN for none
    views: dict[str, dict[int, dict[str, float]]] = field(default_factory=dict)  # by stimulus, view
    notes: list[str] = field(default_factory=list)

    def drop_sparse(self, tested: np.ndarray) -> None:
        """All are judged on the same stimuli, so a sparse one would cost the others theirs."""
        counts = {m: int(np.isfinite(values[tested]).sum()) for m, values in self.pooled.items()}
        for (metric, pooling), count in counts.items():
            # Only fitted stimuli have a part such as mean/held-out, so they are no fair sample.
            if count < max(counts.values()) / (1 if "/" in pooling else 2):
                del self.pooled[metric, pooling]
                self.notes.append(f"{metric} ({pooling}) is left out: it has only {count} values.")

    def add_dwell(self, dwell: pd.DataFrame, keys: list[Key]) -> None:
        """The mean over views, weighted by how long observers looked at each of that stimulus."""
        seconds: dict[tuple[str, str, str], float] = defaultdict(float)
        for *key, time in dwell[["scene", "stimulus", "view", "seconds"]].itertuples(index=False):
            seconds[*key] += time
        for metric, stimuli in self.views.items():
            values = np.full(len(keys), np.nan)
            for i, own in stimuli.items():
                if sum(weights := [seconds.get((*keys[i], view), 0) for view in own]):
                    values[i] = np.average(list(own.values()), weights=weights)
            if np.isfinite(values).any():
                self.pooled[metric, "dwell"] = values


def read_metrics(paths: Iterable[Path | str], keys: list[Key]) -> MetricValues:
    """A table has `metric` and `value` columns, or one column for each metric.

    The `views.csv` that `score` writes beside a `pooled.csv` is read with it.
    """
    found, files = MetricValues(), [Path(path) for path in paths]
    files += [
        p.with_name("views.csv")
        for p in files
        if p.name == "pooled.csv" and p.with_name("views.csv").exists()
    ]
    for path in dict.fromkeys(files):
        rows = list(read_table(path, ("scene", "stimulus")))
        places = _places(rows, keys)
        if not any(place is not None for place in places):
            example = ", ".join(keys[-1])
            raise InputError(
                path, f"names no stimulus that has votes, such as {example}. Match them."
            )
        columns = ["value"] if {"metric", "value"} <= set(rows[0].cells) else _numeric(rows)
        for row, place in zip(rows, places, strict=True):
            if place is not None:
                _take(row, columns, place, len(keys), found)
    for metric, stimuli in found.views.items():
        for i in [i for i, own in stimuli.items() if np.isnan(list(own.values())).any()]:
            del stimuli[i]  # a view failed, so the rest give no score
        means = [
            np.mean(list(stimuli[i].values())) if i in stimuli else np.nan for i in range(len(keys))
        ]
        found.pooled.setdefault((metric, "mean"), np.array(means))
    if not found.pooled:
        raise InputError(
            files[0], "has no column of numbers. Add metric and value, or one a metric."
        )
    return found


def _places(rows: list[Row], keys: list[Key]) -> list[int | None]:
    """`score` names a scene after its reference's folder, so one scene may go by another name."""
    index = {(folded(scene), folded(name)): i for i, (scene, name) in enumerate(keys)}
    named = [(folded(row.name("scene")), folded(row.name("stimulus"))) for row in rows]
    theirs, ours = Counter(scene for scene, _ in named), Counter(scene for scene, _ in index)
    if len(theirs) == len(ours) == 1:
        named = [(next(iter(ours)), name) for _, name in named]
    return [index.get(key) for key in named]


def _numeric(rows: list[Row]) -> list[str]:
    """The columns of a table with one for each metric. One with no number at all is a label."""
    columns = [column for column in rows[0].cells if column not in _NOT_METRICS]
    return [column for column in columns if any(row.has_number(column) for row in rows)]


def _take(row: Row, columns: list[str], place: int, count: int, found: MetricValues) -> None:
    long = "metric" in row.cells and "value" in row.cells
    if long and "view" in row.cells and row.cells.get("note", "").startswith("failed"):
        own = found.views.setdefault(folded(row.name("metric")), {}).setdefault(place, {})
        own[row.text("view")] = np.nan
    for column in columns:
        if row.cells[column].lower() in _MISSING or (value := row.number(column)) is None:
            continue
        metric = folded(row.name("metric")) if long else column
        if "view" in row.cells:
            # As in `score`'s own mean.
            stand_in = metric in METRICS and METRICS[metric].scale.unbounded
            if row.cells.get("note") not in ("black", "identical" if stand_in else "black"):
                found.views.setdefault(metric, {}).setdefault(place, {})[row.text("view")] = value
            continue
        pooling = folded(row.cells.get("pooling") or "mean")
        values = found.pooled.setdefault((metric, pooling), np.full(count, np.nan))
        if np.isfinite(values[place]) and values[place] != value:
            raise row.mistake(f"gives a second {metric} for {row.text('stimulus')}. Remove one.")
        values[place] = value
