"""`plenoscope fit`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .common import Seed, Steps, Trainer, progress_bar, tell


def fit(
    capture: Annotated[Path, Argument(metavar="CAPTURE", help="Photos with cameras.")],
    out: Annotated[Path, Option(metavar="F.ply", help="F.checkpoints/ goes beside it.")],
    steps: Steps = 7000,
    reduce: Annotated[
        float | None,
        Option(metavar="F", min=1, max=64, help="Shrink the photos; by default, to 1600 wide."),
    ] = None,
    hold_out: Annotated[
        int | None,
        Option(
            metavar="N",
            min=0,
            help="Every Nth photo, or 0 for none; by default the capture's own, or every 8th.",
        ),
    ] = None,
    gaussians: Annotated[
        int | None,
        Option(metavar="N", min=10, help="The most; by default, one for each pixel of a photo."),
    ] = None,
    sh_degree: Annotated[int, Option(metavar="N", min=0, max=3, help="Of the colours.")] = 3,
    mask: Annotated[
        Path | None, Option(metavar="DIR", help="Learn only where each photo's mask is white.")
    ] = None,
    every: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Steps between checkpoints; by default, a tenth of all."),
    ] = None,
    seed: Seed = 0,
    backend: Trainer = "auto",
) -> None:
    """Fit Gaussian splats to a capture. Run it again to go on after an interruption."""
    from ...render.stimuli.fitting.capture import Recipe, fit_capture

    recipe = Recipe(
        steps=steps,
        reduce=reduce,
        hold_out=hold_out,
        gaussians=gaussians,
        degree=sh_degree,
        seed=seed,
        mask=mask,
    )
    with progress_bar() as progress:
        standing = fit_capture(capture, out, recipe, every, backend, progress, lambda n: tell([n]))
    print(f"{out}, {standing}")
