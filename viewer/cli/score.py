"""`plenoscope score`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .common import Antialiased, Backend, Cameras, Central, ColorFit, Mask, progress_bar, tell


def score(
    tests: Annotated[list[Path], Argument(metavar="TEST... | STUDY.toml")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the CSV files and the report go.")],
    ref: Annotated[Path | None, Option("--ref", metavar="REF", help="The reference.")] = None,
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
    from ...core.errors import PlenoscopeError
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
    if ref:
        scenes = [("", Comparison.open(tests, ref, cameras, central, antialiased))]
    elif len(tests) == 1 and tests[0].suffix.lower() == ".toml":
        from ...core.study.cast import casts_of
        from ...core.study.study_file import StudyFile

        if cameras or central or antialiased:
            raise PlenoscopeError("A study sets cameras, central and antialiased in its own file.")
        casts = casts_of(StudyFile(tests[0])).items()
        scenes = ((name, cast.comparison()) for name, cast in casts if not cast.spec.training)
    else:
        raise PlenoscopeError("Add --ref REFERENCE, or give one study file.")
    check_writable(out)
    printed = []

    def scored() -> Iterator[Results]:
        for name, comparison in scenes:
            scorer = Scorer(comparison, engine, options)
            tell(comparison.notes)
            with progress_bar() as progress:
                results = Results(scorer, scorer.score_all(metrics, progress), poolings, name)
            tell(results.caveats())
            printed.append(f"{name}\n{summary(results)}".lstrip())
            yield results

    report = write_results(scored(), out)
    print(*printed, f"Report: {report}", sep="\n\n")
