"""Scores as CSV files and as a table for the terminal."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from ...core.metrics import Metric
from ...core.metrics.sheet import SPLITS
from .results import Results

_PROVENANCE = ("mask", "color_fit", "backend", "version")
_METHOD = ("library", "display")
VIEWS = ("scene", "stimulus", "view", "metric", "value", "note", *_PROVENANCE, *_METHOD, "split")
POOLED = (
    *("scene", "stimulus", "metric", "pooling", "value", "views", "note"),
    *(*_PROVENANCE, "definition", *_METHOD, "reference"),
)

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
    poolings = {
        m: [p for s in splits for p in results.poolings_of(m, split=s)] for m in sheet.metrics
    }
    for (test, entry), metric in product(enumerate(results.comparison.tests), sheet.metrics):
        made = *_provenance(results, test), metric.definition, *_method(results, metric)
        for pooling in poolings[metric]:
            if sheet.has(test, metric, pooling):
                notes = sheet.exceptions(test, metric, pooling), results.comparison.left_out
                pooled = *sheet.pooled(test, metric, pooling), ", ".join(filter(None, notes))
                what = results.scene, entry.name, metric.name, str(pooling)
                yield *what, *pooled, *made, str(reference.scene.path) if reference else ""


def absent_row(scene: str, stimulus: str, metric: str, pooling: str, cause: str) -> Row:
    """In pooled.csv, so that what could not be scored at all is not overlooked."""
    row = scene, stimulus, metric, pooling, "", 0, f"failed: {cause}"
    return *row, *[""] * (len(POOLED) - len(row))


def summary(results: Results) -> str:
    sheet, options = results.sheet, str(results.scorer.options)
    poolings = results.poolings_of(*sheet.metrics)
    rows = [["stimulus", "metric", *map(str, poolings), "worst view"]]
    for (test, entry), metric in product(enumerate(results.comparison.tests), sheet.metrics):
        for split in ("", *(split for split in SPLITS if split in sheet.splits.get(test, ()))):
            pooled = (sheet.pooled(test, metric, replace(p, split=split))[0] for p in poolings)
            views = [
                v for v in sheet.worst(test, metric) if not split or sheet.splits[test][v] == split
            ]
            about = ", ".join(filter(None, (options, split)))
            worst = results.comparison.view_names[views[0]] if views else "none"
            title = metric.name + f" ({about})" * bool(about)
            rows.append([entry.name, title, *map(metric.scale.format, pooled), worst])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _method(results: Results, metric: Metric) -> tuple[str, str]:
    return metric.needs.libraries, results.display(metric)


def _provenance(results: Results, test: int) -> tuple[str, ...]:
    options = results.scorer.options
    return str(options.mask or "none"), options.color_fit, results.backend(test), results.version
