"""The HTML report: gathers what its template shows."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ...core.metrics import Metric
from ...core.parallel import stream
from ...core.view_map import view_map
from ...render.overlay import Limits, for_display
from ...render.scoring.scorer import WORST_SHOWN
from ...render.shots import Photographer, Request
from ..style import OUTLINED, plot_heights, runs, test_colour, view_colours
from .pictures import embedded, reduced
from .results import Results
from .templates import render_page

_DETAIL_WIDTH = 360  # pixels


def report_page(
    results: Results, figures: Sequence[dict[str, object]], failures: Sequence[str]
) -> str:
    comparison, sheet = results.comparison, results.sheet
    wanted = _wanted_pictures(results)
    results.scorer.keep_maps(wanted)
    worst = [one for one in stream(lambda where: _worst_view(results, *where), wanted) if one]
    tests = [
        {
            "index": test,
            "entry": entry,
            "colour": test_colour(test),
            "maps": [_map(results, test, metric) for metric in sheet.metrics],
            "worst": [one for one in own if one["metric"] is own[0]["metric"]],
            "others": [one for one in own if one["metric"] is not own[0]["metric"]],
        }
        for test, entry in enumerate(comparison.tests)
        for own in [[one for one in worst if one["test"] == test]]
    ]
    return render_page(
        "report.html",
        results=results,
        comparison=comparison,
        sheet=sheet,
        options=results.scorer.options,
        failures=failures,
        tests=tests,
        layout=view_map(comparison),
        plots=[plot for metric in sheet.metrics if (plot := _plot(results, metric))],
        figures=figures,
    )


def _wanted_pictures(results: Results) -> list[tuple[Metric, int, int]]:
    """The first metric's worst views, and each other metric's heatmap at its own worst."""
    wanted, sheet = [], results.sheet
    for test in range(len(results.comparison.tests)):
        ranked = [
            (metric, views) for metric in sheet.metrics if (views := sheet.worst(test, metric))
        ]
        for i, (metric, views) in enumerate(ranked):
            shown = bool(metric.map) if i else WORST_SHOWN
            wanted += [(metric, test, view) for view in views[:shown]]
    return wanted


def _map(results: Results, test: int, metric: Metric) -> dict[str, Any]:
    """One view map. Its colours span this run's scores, alike for all tests."""
    sheet = results.sheet
    limits: Limits = sheet.spread(metric) or metric.scale.limits
    return {
        "metric": metric,
        "limits": limits,
        "colours": view_colours(sheet, test, metric, limits),
        "scores": sheet.of(test, metric).tolist(),
        "outlined": sheet.worst(test, metric)[:OUTLINED],
    }


def _plot(results: Results, metric: Metric) -> dict[str, Any] | None:
    """Lines in a box of 1000 by 100."""
    order, limits = results.comparison.order, results.sheet.spread(metric)
    if not limits or len(order) < 2:
        return None
    xs, lines = np.linspace(0, 1000, len(order)), []
    for test in range(len(results.comparison.tests)):
        ys = 100 - 100 * plot_heights(results.sheet, test, metric, limits)[order]
        path = "".join(
            "M" + " ".join(f"{xs[i]:.1f},{ys[i]:.1f}" for i in run) + "h0" for run in runs(ys)
        )
        lines.append((test_colour(test), path))
    return {"metric": metric, "limits": limits, "lines": lines}


def _worst_view(results: Results, metric: Metric, test: int, view: int) -> dict[str, Any] | None:
    try:
        request = Request(test, metric, view, layer="heatmap", boxed=True)
        shot = Photographer(results.scorer).finish(request)
    except Exception:  # such as a plug-in's; the scores matter more than a picture of them
        return None
    assert shot.test and shot.shown is not None
    (width, height), own = shot.size, for_display(shot.test)
    x, y, w, h = box = shot.box or (0, 0, width, height)
    details = {"Reference": shot.shown_reference, "Test": own}
    return {
        "metric": metric,
        "heat": shot.heat,
        "test": test,
        "view": view,
        "score": results.sheet.of(test, metric)[view],
        "box": box,
        "shares": (100 * x / width, 100 * y / height, 100 * w / width, 100 * h / height),
        # Made when the page asks, since it shows only some of them for most metrics.
        "picture": partial(embedded, reduced(own)),
        "heatmap": embedded(reduced(shot.shown)),
        "details": {
            name: partial(embedded, reduced(pixels[y : y + h, x : x + w], _DETAIL_WIDTH), ".png")
            for name, pixels in details.items()
            if pixels is not None
        },
    }
