"""`plenoscope view`."""

from contextlib import nullcontext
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
    metric_names,
    progress_bar,
    scoring_options,
    start_windows,
    tell,
)


def view(
    tests: Annotated[list[Path] | None, Argument(metavar="[TEST]...")] = None,
    ref: Reference = None,
    metric: Annotated[
        str, Option(metavar="M", help="The heatmap's metric.", autocompletion=metric_names)
    ] = "ssim",
    screenshot: Annotated[
        Path | None, Option(metavar="F.png", help="Save the window once all is scored, and exit.")
    ] = None,
    figure: Annotated[
        Path | None,
        Option(
            metavar="F.pdf|F.png", help="Likewise, a figure with a legend and magnified insets."
        ),
    ] = None,
    video: Annotated[
        Path | None, Option(metavar="F.mp4", help="Likewise, a video along the stored views.")
    ] = None,
    orbit: Annotated[bool, Option("--orbit", help="Make the video of an orbit.")] = False,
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
    from ...core import InputError, PlenoscopeError
    from ...core.formats import open_cameras
    from ...core.formats.settings import UnknownError
    from ...core.metrics import find_metrics
    from ...render import Engine
    from ...render.engine import warming_up
    from ..window.display import has_display
    from ..window.sources import Sources

    chosen, options = (
        find_metrics([metric])[0],
        scoring_options(mask, color_fit, display, weights, crossscore),
    )
    outputs = {
        screenshot: (".png", ".jpg", ".jpeg"),
        figure: (".pdf", ".png"),
        video: (".mp4",),
    }
    saved = [path for path in outputs if path]
    for path in saved:
        if path.suffix.lower() not in outputs[path]:
            raise InputError(path, f"must end in {' or '.join(outputs[path][:2])}.")
    if figure and screenshot and figure.resolve() == screenshot.resolve():
        raise InputError(figure, "is named for both the figure and the screenshot. Give two names.")
    if (figure or video) and not (tests or ref):
        raise PlenoscopeError("A figure or a video needs a scene. Name one.")
    if orbit and not video:
        raise PlenoscopeError("--orbit says what to film. Add --video F.mp4.")
    sources = Sources(tuple(tests or ()), ref, cameras, central, antialiased).unlisted()
    try:
        with warming_up(backend):  # before PySide, which slows every later import
            comparison, question = sources.open(), None
    except UnknownError as error:
        if saved or not has_display():
            raise
        comparison, question = None, error
    tell(comparison.notes if comparison else ())
    visits = list(open_cameras(places).cameras.values()) if places else []
    app = start_windows(bool(saved))
    from ..window.memory import Memory
    from ..window.settings import Settings
    from ..window.workspace import window_scorer

    engine = Engine(backend)
    scorer = window_scorer(comparison, engine, options) if comparison else None
    if scorer:
        for path in saved:
            scorer.pixels.protect(path)
    settings = Settings(chosen, layout=layout, layer="heatmap")
    memory = None if saved else Memory.of_user()  # what is saved must not depend on the last run
    window = app.open_window(
        Sources() if question else sources, scorer, engine, settings, demo_study, memory
    )
    if question:
        window.workspace.asked.emit(question, sources)
    if visits:
        window.scouting.rank(visits)
    errands = [
        screenshot and (lambda: app.save_screenshot(window, screenshot)),
        figure and (lambda: window.exports.save_figure(figure)),
        video and (lambda: window.exports.save_video(video, orbit)),
    ]
    with progress_bar() if saved else nullcontext() as progress:
        if progress:
            window.workspace.background.progressed.connect(progress)
        app.run(window, worst, [errand for errand in errands if errand])
    for kind, path in {"Screenshot": screenshot, "Figure": figure, "Video": video}.items():
        if path:
            print(f"{kind}: {path}")
