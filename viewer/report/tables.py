"""Scores as CSV files and as a table for the terminal."""

from collections.abc import Iterator

from ...core.metrics import Metric
from .results import Results

_PROVENANCE = ("mask", "color_fit", "backend", "version")
_METHOD = ("library", "display")
VIEWS = ("scene", "stimulus", "view", "metric", "value", "note", *_PROVENANCE, *_METHOD)
POOLED = (
    *("scene", "stimulus", "metric", "pooling", "value", "views", "note"),
    *(*_PROVENANCE, "definition", *_METHOD),
)

Row = tuple[object, ...]


def view_rows(results: Results) -> Iterator[Row]:
    sheet, names = results.sheet, results.comparison.view_names
    for test, entry in enumerate(results.comparison.tests):
        for metric in sheet.metrics:
            made = *_provenance(results, test), *_method(results, metric)
            for view, value in enumerate(sheet.of(test, metric).tolist()):
                note = sheet.note(test, metric, view)
                yield results.scene, entry.name, names[view], metric.name, value, note, *made


def pooled_rows(results: Results) -> Iterator[Row]:
    sheet = results.sheet
    for test, entry in enumerate(results.comparison.tests):
        for metric in sheet.metrics:
            made = *_provenance(results, test), metric.definition, *_method(results, metric)
            for pooling in results.poolings_of(metric):
                pooled = (
                    *sheet.pooled(test, metric, pooling),
                    sheet.exceptions(test, metric, pooling),
                )
                yield results.scene, entry.name, metric.name, str(pooling), *pooled, *made


def absent_row(scene: str, stimulus: str, metric: str, pooling: str, cause: str) -> Row:
    """In pooled.csv, so that what could not be scored at all is not overlooked."""
    row = scene, stimulus, metric, pooling, "", 0, f"failed: {cause}"
    return *row, *[""] * (len(POOLED) - len(row))


def summary(results: Results) -> str:
    sheet, options = results.sheet, str(results.scorer.options)
    poolings = results.poolings_of(*sheet.metrics)
    rows = [["stimulus", "metric", *map(str, poolings), "worst view"]]
    for test, entry in enumerate(results.comparison.tests):
        for metric in sheet.metrics:
            pooled = [metric.scale.format(sheet.pooled(test, metric, p)[0]) for p in poolings]
            worst = [results.comparison.view_names[view] for view in sheet.worst(test, metric)[:1]]
            rows.append(
                [
                    entry.name,
                    metric.name + f" ({options})" * bool(options),
                    *pooled,
                    *(worst or ["none"]),
                ]
            )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _method(results: Results, metric: Metric) -> tuple[str, str]:
    return metric.needs.libraries, results.display(metric)


def _provenance(results: Results, test: int) -> tuple[str, ...]:
    options = results.scorer.options
    return str(options.mask or "none"), options.color_fit, results.backend(test), results.version
