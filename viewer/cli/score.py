"""`plenoscope score`."""

import textwrap
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import common
from .common import (
    Antialiased,
    Backend,
    Cameras,
    Central,
    ColorFit,
    CrossScore,
    Display,
    Mask,
    Reference,
    WeightsFolder,
)


def score(
    tests: Annotated[
        list[Path] | None, Argument(metavar="TEST... | STUDY.toml | stimuli.csv")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where the CSV files and the report go.")
    ] = None,
    ref: Reference = None,
    cameras: Cameras = None,
    path: Annotated[
        str,
        Option(metavar="orbit|serpentine|CAMERAS", help="Score splats along this, between photos."),
    ] = "",
    metric: Annotated[
        str,
        Option(
            metavar="A,B",
            help="See --list. By default psnr,ssim; on a path, cross-warp.",
            autocompletion=common.metric_names,
        ),
    ] = "",
    pool: Annotated[
        str, Option(metavar="A,B", help="mean, worst-X, minkowski-P; video for vmaf and cvvdp.")
    ] = "mean,worst-10,minkowski-3,video",
    mask: Mask = None,
    color_fit: ColorFit = "none",
    display: Display = None,
    central: Central = None,
    backend: Backend = "auto",
    antialiased: Antialiased = False,
    weights: WeightsFolder = None,
    crossscore: CrossScore = None,
    memory: Annotated[
        float | None,
        Option(metavar="GB", min=0.1, max=1e6, help="For the metrics; by default, half of all."),
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Have this Dask scheduler's workers score.")
    ] = None,
    rescore: Annotated[bool, Option("--rescore", help="Use no score from the cache.")] = False,
    listing: Annotated[bool, Option("--list", help="Describe the metrics, and exit.")] = False,
) -> None:
    """Score every view of each test against a reference, and write CSV files and a report."""
    from ...core.errors import PlenoscopeError
    from ...core.files import check_writable
    from ...core.formats.splats import SUFFIXES
    from ...core.lineup import lineups, table_in
    from ...core.metrics import find_metrics
    from ...core.metrics.pooling import Pooling
    from ...render import Engine
    from ...render.scoring.tasks import Means
    from ..report.benchmark import Benchmark
    from ..report.listing import read_listings
    from ..report.scores import Report

    options = common.scoring_options(mask, color_fit, display, weights, crossscore)
    if listing:
        _list_metrics()
        return
    if not (tests and out):
        raise PlenoscopeError("Give the tests, a study or a stimuli.csv, and --out DIR.")
    drawn = bool(ref and ref.suffix.lower() in SUFFIXES)  # a reference that can follow a path
    metrics = find_metrics(
        (metric or ("cross-warp" if path and not drawn else "psnr,ssim")).split(",")
    )
    poolings = list(dict.fromkeys(map(Pooling.parse, pool.strip(", ").split(","))))
    if table := table_in(tests):
        tests = [table]
    scenes = [replace(own, path=path) for own in lineups(tests, ref, cameras, central, antialiased)]
    listings = read_listings(tests[0]) if any(scene.listed for scene in scenes) else {}
    check_writable(out)
    means = Means(memory=int(memory * 1e9) if memory else None)
    engine, report = Engine(backend), Report(several=len(scenes) > 1)
    benchmark = Benchmark(metrics, poolings, engine, options, means, rescore, listings, report)
    with ExitStack() as stack:
        if scheduler:
            from ...render.scoring.cluster import connected

            benchmark.client = stack.enter_context(connected(scheduler, common.tell))
        benchmark.run(scenes, stack.enter_context(common.progress_bar()), common.tell)
    print(*benchmark.summaries, "\n".join(report.write(out)), sep="\n\n")
    if failures := report.failures:
        raise PlenoscopeError("\n  ".join(["All is scored and written but for:", *failures]))


def _list_metrics() -> None:
    from ...core.metrics import METRICS

    def entry(name: str, *lines: str) -> None:
        for i, line in enumerate(lines):
            start = f"{name if i == 0 else '':<15} "
            wrapper = textwrap.TextWrapper(100, start, " " * 16, break_on_hyphens=False)
            print(wrapper.fill(line))

    for metric in METRICS.values():
        needs, direction = metric.needs, "higher" if metric.scale.higher_is_better else "lower"
        wants = [
            "a reference" if needs.reference else "photos" if needs.photos else "no reference",
            *[f"{needs.side} pixels a side"] * (needs.side > 1),
            *needs.packages,
            *map(str, needs.weights),
        ]
        gives = ["heatmap"] * bool(metric.map) + ["video score"] * bool(metric.video)
        if missing := needs.missing_packages:
            state = f"Not ready: {', '.join(missing)} is missing. {needs.remedy}"
        elif any(not weights.repository for weights in needs.missing_weights):
            state = "Not ready: `plenoscope train-crossscore` makes its weights."
        elif needs.missing_weights:
            state = f"Not ready: it lacks weights. `plenoscope weights {metric.name}` fetches them."
        else:
            state = "Ready."
        facts = "; ".join([f"{direction} is better", *gives, f"needs {', '.join(wants)}."])
        entry(metric.name, metric.definition, facts[0].upper() + facts[1:], state)
    for name, cause in METRICS.broken.items():
        entry(name, f"Not ready: {cause}")
