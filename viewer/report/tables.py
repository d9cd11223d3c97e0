"""Scores as CSV files and as a table for the terminal."""

from collections.abc import Iterator

from .results import Results

_PROVENANCE = ("mask", "color_fit", "backend", "version")
VIEWS = ("scene", "stimulus", "view", "metric", "value", "note", *_PROVENANCE)
POOLED = (
    "scene",
    "stimulus",
    "metric",
    "pooling",
    "value",
    "views",
    "note",
    *_PROVENANCE,
    "definition",
)


def view_rows(results: Results) -> Iterator[tuple[object, ...]]:
    sheet, names = results.sheet, results.comparison.view_names
    return (
        (
            results.scene,
            entry.name,
            names[view],
            metric.name,
            value,
            sheet.note(test, metric, view),
            *made,
        )
        for test, entry in enumerate(results.comparison.tests)
        for made in [_provenance(results, test)]
        for metric in sheet.metrics
        for view, value in enumerate(sheet.of(test, metric).tolist())
    )


def pooled_rows(results: Results) -> list[tuple[object, ...]]:
    sheet, rows = results.sheet, []
    for test, entry in enumerate(results.comparison.tests):
        for metric in sheet.metrics:
            about = sheet.exceptions(test, metric), *_provenance(results, test), metric.definition
            for pooling in results.poolings:
                pooled = sheet.pooled(test, metric, pooling)
                rows.append((results.scene, entry.name, metric.name, str(pooling), *pooled, *about))
    return rows


def summary(results: Results) -> str:
    sheet, options = results.sheet, str(results.scorer.options)
    rows = [["stimulus", "metric", *map(str, results.poolings), "worst view"]]
    for test, entry in enumerate(results.comparison.tests):
        for metric in sheet.metrics:
            pooled = [
                metric.scale.format(sheet.pooled(test, metric, p)[0]) for p in results.poolings
            ]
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


def _provenance(results: Results, test: int) -> tuple[str, ...]:
    options = results.scorer.options
    return str(options.mask or "none"), options.color_fit, results.backend(test), results.version
