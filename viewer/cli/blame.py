"""`plenoscope blame`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .common import Antialiased, Cameras, Central, ColorFit, Mask, Reference, progress_bar, tell


def blame(
    splats: Annotated[Path, Argument(metavar="SPLATS")],
    out: Annotated[Path, Option(metavar="DIR", help="Where gaussians.csv and the report go.")],
    ref: Reference = None,
    cameras: Cameras = None,
    hide: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Also write cleaned.ply, without the first N Gaussians."),
    ] = None,
    mask: Mask = None,
    color_fit: ColorFit = "none",
    central: Central = None,
    antialiased: Antialiased = False,
) -> None:
    """Rank the Gaussians by their part of the error, over all views."""
    from ...core import InputError
    from ...core.comparison import Comparison
    from ...core.edits import Edits
    from ...core.files import check_writable
    from ...core.formats import ply
    from ...render import Engine
    from ...render.blame import blame, checked_splats
    from ...render.scoring import Options, Scorer
    from ..report.blame import mean_psnr, write_blame

    comparison = Comparison.open([splats], ref, cameras, central, antialiased)
    tell(comparison.notes)
    check_writable(out)
    scorer = Scorer(comparison, Engine("cpu"), Options(mask, color_fit.lower()))
    own, cleaned, after = checked_splats(scorer, 0, "blame"), out / "cleaned.ply", None
    if hide:
        if cleaned.exists():
            raise InputError(cleaned, "is there already. Remove it, or choose another --out.")
        if hide >= len(own):
            raise InputError(splats, f"has only {len(own):,} Gaussians. Hide fewer.")
    with progress_bar() as progress:
        found, before = blame(scorer, 0, progress), mean_psnr(scorer, progress)
        if hide:
            left = Edits(own).hiding(found.order[:hide]).cleaned()
            changed = comparison.with_test(0, "cleaned", left)
            after = hide, mean_psnr(Scorer(changed, scorer.engine, scorer.options), progress)
            ply.write(cleaned, left)
    print(*write_blame(out, scorer, found, before, after), sep="\n")
