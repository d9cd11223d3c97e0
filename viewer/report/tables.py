"""Scores as CSV files and as a table for the terminal."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

from ...core.metrics import Metric
from .results import Results

_PROVENANCE = ("mask", "color_fit", "backend", "version")
_METHOD = ("library", "display")
VIEWS = ("scene", "stimulus", "view", "metric", "value", "note", *_PROVENANCE, *_METHOD, "split")
POOLED = (
    *("scene", "stimulus", "metric", "pooling", "value", "views", "note"),
    *(*_PROVENANCE, "definition", *_METHOD, "reference", "along", "family", "bpp"),
)
BD_RATES = ("scene", "metric", "pooling", "curve", "anchor", "bd_rate", "note", "mask", "color_fit")

Row = tuple[object, ...]


def view_rows(results: Results) -> Iterator[Row]:
    sheet, names = results.sheet, results.comparison.view_names
    for test, entry in enumerate(results.comparison.tests):
        splits = sheet.splits.get(test, [""] * len(names))
        for metric in sheet.metrics:
            made = *_provenance(results, test), *_method(results, metric)
            for view, value in enumerate(sheet.of(test, metric).tolist()):
                what = results.scene, entry.name, names[view], metric.name
                yield *what, value, sheet.note(test, metric, view), *made, str(splits[view])


def pooled_rows(results: Results) -> Iterator[Row]:
    sheet, reference, splits = results.sheet, results.comparison.reference, results.splits
    against = _plain(reference.scene.path) if reference else "", results.lineup.path
    poolings = {
        m: [p for s in splits for p in results.poolings_of(m, split=s)] for m in sheet.metrics
    }
    for (test, entry), metric in product(enumerate(results.comparison.tests), sheet.metrics):
        made = *_provenance(results, test), metric.definition, *_method(results, metric)
        family, bpp = results.listing(test)
        for pooling in poolings[metric]:
            if sheet.has(test, metric, pooling):
                notes = sheet.exceptions(test, metric, pooling), results.comparison.left_out
                pooled = *sheet.pooled(test, metric, pooling), ", ".join(filter(None, notes))
                what = results.scene, entry.name, metric.name, str(pooling)
                yield *what, *pooled, *made, *against, family, bpp or ""


def absent_row(scene: str, stimulus: str, metric: str, pooling: str, cause: str) -> Row:
    """In pooled.csv, so that what could not be scored at all is not overlooked."""
    row = scene, stimulus, metric, pooling, "", 0, f"failed: {cause}"
    return *row, *[""] * (len(POOLED) - len(row))


def summary(results: Results) -> str:
    sheet, options = results.sheet, str(results.scorer.options)
    poolings = results.poolings_of(*sheet.metrics)
    rows = [["stimulus", "bpp", "metric", *map(str, poolings), "worst view", "its score"]]
    splits = results.splits
    for (test, entry), metric in product(enumerate(results.comparison.tests), sheet.metrics):
        bpp, shown = results.listing(test).bpp, metric.scale.format
        for split in (split for split in splits if test in results.tests_with(split)):
            pooled = (sheet.pooled(test, metric, replace(p, split=split))[0] for p in poolings)
            about = ", ".join(filter(None, (options, split)))
            what = (
                entry.name,
                f"{bpp:.4g}" if bpp else "",
                metric.name + f" ({about})" * bool(about),
            )
            worst, score = results.worst_view(test, metric, split)
            rows.append([*what, *map(shown, pooled), worst, shown(score)])
    rows = rows if results.has_rates else [[name, *rest] for name, _, *rest in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)


def _method(results: Results, metric: Metric) -> tuple[str, str]:
    return metric.needs.libraries, results.display(metric)


def option_cells(results: Results) -> tuple[str, str]:
    options = results.scorer.options
    return str(options.mask or "none"), options.color_fit


def _provenance(results: Results, test: int) -> tuple[str, ...]:
    return *option_cells(results), results.backend(test), results.version


def _plain(path: Path) -> str:
    """Without the detours of a table's relative paths, unless one goes through a link."""
    short = os.path.normpath(path)
    return short if Path(short).resolve() == path.resolve() else str(path)
