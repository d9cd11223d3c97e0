"""`plenoscope demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from .common import progress_bar, tell
from .score import score
from .view import view


def demo(
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where the scene goes; by default, the user's cache."),
    ] = None,
    no_window: Annotated[
        bool, Option("--no-window", help="Write the report and a screenshot instead.")
    ] = False,
) -> None:
    """Generate a scene with four faulty versions, and open it at the worst view."""
    from ...render import Engine
    from ...render.stimuli.demo import build_demo
    from ..window.display import has_display
    from ..window.sources import demo_folder

    folder = out or demo_folder()
    with progress_bar() as progress:
        made = build_demo(folder, Engine(), progress)
    tests = list(made.tests[::-1])  # the damaged splats first
    if not no_window and has_display():
        tell([f"the demo's scenes are in {folder}"])
        view(tests, made.reference, layout="wipe", worst=True, demo_study=made.study)
        return
    tell([] if no_window else ["there is no display, so here are a report and a screenshot"])
    score(tests, folder, made.reference, metric="ssim,psnr")
    view(tests, made.reference, screenshot=folder / "screenshot.png", layout="wipe", worst=True)
