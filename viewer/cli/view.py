"""`plenoscope view`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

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
    scoring_options,
    start_windows,
    tell,
)


def view(
    tests: Annotated[list[Path] | None, Argument(metavar="[TEST]...")] = None,
    ref: Reference = None,
    metric: Annotated[str, Option(metavar="M", help="The heatmap's metric.")] = "ssim",
    screenshot: Annotated[
        Path | None, Option(metavar="F.png", help="Save the window once all is scored, and exit.")
    ] = None,
    layout: Annotated[
        Literal["single", "side", "wipe"], Option(help="How to show the reference beside a test.")
    ] = "single",
    worst: Annotated[
        bool, Option("--worst", help="Go to the worst view once it is known.")
    ] = False,
    cameras: Cameras = None,
    mask: Mask = None,
    color_fit: ColorFit = "none",
    display: Display = None,
    weights: WeightsFolder = None,
    crossscore: CrossScore = None,
    places: Annotated[
        Path | None,
        Option(metavar="DIR", help="List these cameras, as from scout, among the worst."),
    ] = None,
    central: Central = None,
    backend: Backend = "auto",
    antialiased: Antialiased = False,
    demo_study: Annotated[Path | None, Option(hidden=True)] = None,
) -> None:
    """Open scenes in the window. With a reference, the heatmap is on."""
    from ...core import PlenoscopeError
    from ...core.formats import open_cameras
    from ...core.formats.settings import UnknownError
    from ...core.metrics import find_metrics
    from ...render import Engine
    from ...render.engine import warming_up
    from ...render.export import protect_inputs
    from ..window.display import has_display
    from ..window.sources import Sources

    chosen, options = (
        find_metrics([metric])[0],
        scoring_options(mask, color_fit, display, weights, crossscore),
    )
    sources = Sources(tuple(tests or ()), ref, cameras, central, antialiased)
    try:
        with warming_up(backend):  # before PySide, which slows every later import
            comparison, question = sources.open(), None
    except UnknownError as error:
        if screenshot or not has_display():
            raise
        comparison, question = None, error
    tell(comparison.notes if comparison else ())
    if screenshot:
        if screenshot.suffix.lower() not in (".png", ".jpg", ".jpeg"):
            raise PlenoscopeError(f"{screenshot}: a screenshot's name must end in .png or .jpg.")
        protect_inputs(screenshot, [e.scene for e in comparison.entries] if comparison else [])
    visits = list(open_cameras(places).cameras.values()) if places else []
    app = start_windows(bool(screenshot))
    from ..window.workspace import Settings, window_scorer

    engine = Engine(backend)
    scorer = window_scorer(comparison, engine, options) if comparison else None
    settings = Settings(chosen, layout=layout, layer="heatmap")
    window = app.open_window(
        Sources() if question else sources, scorer, engine, settings, demo_study
    )
    if question:
        window.workspace.asked.emit(question, sources)
    if visits:
        window.scouting.rank(visits)
    app.run(window, worst, screenshot)
    if screenshot:
        print(f"Screenshot: {screenshot}")
