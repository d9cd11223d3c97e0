"""`plenoscope score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .common import Antialiased, Backend, Cameras, Central, ColorFit, Mask, progress_bar, tell


def score(
    tests: Annotated[list[Path], Argument(metavar="TEST...")],
    ref: Annotated[Path, Option("--ref", metavar="REF", help="The reference.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the CSV files and the report go.")],
    cameras: Cameras = None,
    metric: Annotated[
        str, Option(metavar="A,B", help="psnr, psnr-y, psnr-ycbcr, ssim, ssim-rgb.")
    ] = "psnr,ssim",
    pool: Annotated[
        str, Option(metavar="A,B", help="mean, worst-X, minkowski-P.")
    ] = "mean,worst-10,minkowski-3",
    mask: Mask = None,
    color_fit: ColorFit = "none",
    central: Central = None,
    backend: Backend = "auto",
    antialiased: Antialiased = False,
) -> None:
    """Score every view of each test against a reference, and write CSV files and a report."""
    from ...core.comparison import Comparison
    from ...core.files import check_writable
    from ...core.metrics import find_metrics
    from ...core.metrics.pooling import Pooling
    from ...render import Engine
    from ...render.scoring import Options, Scorer
    from ..report import Results, write_results
    from ..report.tables import summary

    metrics = find_metrics(metric.split(","))
    poolings = list(dict.fromkeys(map(Pooling.parse, pool.strip(", ").split(","))))
    engine, options = Engine(backend), Options(mask, color_fit.lower())
    comparison = Comparison.open(tests, ref, cameras, central, antialiased)
    scorer = Scorer(comparison, engine, options)
    check_writable(out)
    tell(comparison.notes)
    with progress_bar() as progress:
        results = Results(scorer, scorer.score_all(metrics, progress), poolings)
        report = write_results(results, out)
    tell(results.caveats())
    print(summary(results))
    print(f"\nReport: {report}")
