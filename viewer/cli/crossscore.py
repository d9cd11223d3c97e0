"""`plenoscope train-crossscore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .common import Backend, Seed, WeightsFolder, progress_bar, scoring_options


def train_crossscore(
    fits: Annotated[list[Path], Argument(metavar="F.checkpoints...", help="As `fit` wrote them.")],
    out: Annotated[Path, Option(metavar="F.safetensors", help="Your own weights.")],
    steps: Annotated[int, Option(metavar="N", min=1, help="Of training, two views each.")] = 600,
    views: Annotated[int, Option(metavar="N", min=1, help="To render of each checkpoint.")] = 24,
    side: Annotated[
        int, Option(metavar="PIXELS", min=28, max=1036, help="The short side; the authors' is 518.")
    ] = 224,
    seed: Seed = 0,
    backend: Backend = "auto",
    weights: WeightsFolder = None,
) -> None:
    """Train CrossScore's decoder and head on fits, for the metric crossscore-own."""
    from ...core.errors import InputError, PlenoscopeError
    from ...core.files import check_writable
    from ...core.metrics import METRICS
    from ...render import Engine
    from ...render.scoring.scorer import make_ready

    if out.suffix.lower() != ".safetensors" or out.exists():
        raise InputError(out, "must be a new file whose name ends in .safetensors.")
    check_writable(out.parent)
    make_ready(METRICS["cross-patch"], scoring_options(None, "none", None, weights))
    from ...render import crossscore_training as training

    with progress_bar() as progress:
        files = training.checkpoint_files(fits)
        lessons = list(training.examples(files, views, side, seed, Engine(backend), progress))
        if not lessons:
            raise PlenoscopeError("No two photos see the same things. Use another capture.")
        head = training.new_head(side, seed)
        error = training.train(head, lessons, steps, seed, progress)
    head.save(out)
    print(f"{out}: your own weights, from {len(lessons)} renders; mean training error {error:.3f}")
    print(f"Use them with: --metric crossscore-own --crossscore {out}")
