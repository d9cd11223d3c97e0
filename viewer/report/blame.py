"""What `blame` leaves behind: gaussians.csv and a page."""

from pathlib import Path

import numpy as np

from ...core.metrics import METRICS
from ...core.progress import Progress
from ...core.splats import Splats
from ...core.tables import write_table
from ...render.blame import Blame
from ...render.marks import DECADES, Marks
from ...render.overlay import for_display
from ...render.scoring import Scorer
from ...render.shots import Photographer, Request
from .folder import write_page
from .pictures import embedded, reduced
from .templates import render_page

_PSNR = METRICS["psnr"]
_LISTED = 20
_VIEWS = 3


def mean_psnr(scorer: Scorer, progress: Progress) -> str:
    sheet = scorer.score_all([_PSNR], progress)
    return _PSNR.scale.format(sheet.pooled(0, _PSNR)[0])


def write_blame(
    folder: Path, scorer: Scorer, found: Blame, psnr: str, cleaned: tuple[int, str] | None
) -> list[str]:
    """`cleaned` is how many were hidden, and the PSNR then. Returns the lines to print."""
    comparison, order, shares = scorer.comparison, found.order, found.shares
    splats, names = comparison.tests[0].scene, [*comparison.view_names, ""]
    assert isinstance(splats, Splats)
    indices = order if splats.rows is None else splats.rows[order]
    firsts = [count for count in (10, 50, 100, 1000) if count < len(splats)]
    lines = [", ".join(filter(None, [f"Mean PSNR: {psnr}", str(scorer.options)]))]
    lines += [
        f"The first {n:,} Gaussians have {found.part_of(order[:n]):.1%} of the error."
        for n in firsts
    ]
    if (holes := 1 - found.parts.sum() / (found.error or np.nan)) > 0.005:
        lines.append(f"{holes:.1%} of it lies where the black background shows.")
    if cleaned:
        lines.append("Without the first {:,}, in cleaned.ply: {}".format(*cleaned))
    marks, shown = Marks(splats, shares), []
    for view in np.argsort(-found.errors)[: min(_VIEWS, np.isfinite(found.errors).sum())].tolist():
        shot = Photographer(scorer).shoot(Request(0, _PSNR, view, layer="blame", marks=marks))
        assert (
            shot.test and shot.score and shot.shown is not None and shot.shown_reference is not None
        )
        pictures = shot.shown_reference, for_display(shot.test), shot.shown
        shown.append(
            (
                names[view],
                _PSNR.scale.format(shot.score.value),
                *(embedded(reduced(p)) for p in pictures),
            )
        )
    page = render_page(
        "blame.html",
        comparison=comparison,
        splats=splats,
        lines=lines,
        listed=zip(order[:_LISTED], indices, strict=False),
        shares=shares,
        views=[names[view] for view in found.views[order[:_LISTED]]],
        shown=shown,
        limits=(marks.top / 10**DECADES, marks.top),
    )
    columns = (
        indices.tolist(),
        *(a[order].tolist() for a in (found.values, found.parts, found.gains)),
    )
    views = (names[view] for view in found.views[order].tolist())
    write_table(
        folder / "gaussians.csv",
        ("index", "blame", "part", "gain", "view"),
        zip(*columns, views, strict=True),
    )
    return lines + write_page(folder, page)
