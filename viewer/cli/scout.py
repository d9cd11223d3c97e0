"""`plenoscope scout`."""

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
    Reference,
    WeightsFolder,
)


def scout(
    splats: Annotated[Path, Argument(metavar="SPLATS")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the cameras and the report go.")],
    ref: Reference = None,
    cameras: Cameras = None,
    metric: Annotated[
        str | None,
        Option(
            metavar="M",
            help="By default ssim or, between photos, cross-warp.",
            autocompletion=common.metric_names,
        ),
    ] = None,
    count: Annotated[int, Option(metavar="N", min=1, max=99, help="Places to find.")] = 8,
    samples: Annotated[
        int, Option(metavar="N", min=1, max=100_000, help="Viewpoints to try at random.")
    ] = 300,
    reach: Annotated[
        float,
        Option(metavar="F", min=0.01, max=4, help="Go this many times as far from the cameras."),
    ] = 1,
    seed: Annotated[int, Option(metavar="N", min=0, help="Decides those viewpoints.")] = 0,
    color_fit: ColorFit = "none",
    central: Central = None,
    backend: Backend = "auto",
    antialiased: Antialiased = False,
    weights: WeightsFolder = None,
    crossscore: CrossScore = None,
) -> None:
    """Search around the cameras for the worst viewpoints, and for where a photo would help."""
    from ...core.comparison import Comparison
    from ...core.files import check_writable
    from ...core.metrics import find_metrics
    from ...render import Engine
    from ...render.scoring import Scorer
    from ...render.scoring.scorer import make_ready
    from ...render.scout import Scout
    from ..report.scout import write_findings

    options = common.scoring_options(None, color_fit, None, weights, crossscore)
    chosen = find_metrics([metric])[0] if metric else None
    comparison = Comparison.open([splats], ref, cameras, central, antialiased)
    common.tell(comparison.notes)
    check_writable(out)
    searcher = Scout(Scorer(comparison, Engine(backend), options), 0, chosen, reach)
    make_ready(searcher.metric, options)
    with common.progress_bar() as progress:
        findings = searcher.search(count, samples, seed, progress)
    print(*write_findings(out, searcher, findings), sep="\n")
