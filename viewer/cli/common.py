"""Options and output that several commands share."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Annotated

from typer import Option

Backend = Annotated[str, Option(metavar="auto|cpu|gl|cuda", help="What draws splats.")]
Antialiased = Annotated[
    bool, Option("--antialiased", help="Draw splats as trained in antialiased (mip) mode.")
]
Cameras = Annotated[
    Path | None,
    Option(metavar="CAPTURE", help="Take the cameras from this COLMAP model or light field."),
]
Central = Annotated[
    int | None, Option(metavar="N", min=1, help="Keep a light field's central N x N views.")
]
Mask = Annotated[
    Path | None, Option(metavar="DIR", help="Score only where each view's mask is white.")
]
ColorFit = Annotated[
    str,
    Option(metavar="none|global|view", help="Fit each test's colours to the reference's first."),
]
Monitor = Annotated[
    int | None, Option(metavar="N", min=1, help="The observer's monitor; by default, the last.")
]


def start_windows(screenshot: bool = False) -> ModuleType:
    """Starts Qt, and gives `window.app`. Only a screenshot can do without a display."""
    from ...core.errors import PlenoscopeError
    from ..window.display import has_display

    try:
        from ..window import app
    except ImportError as error:
        message = f"Qt cannot start ({error}). `make system` installs what it needs."
        raise PlenoscopeError(message) from error
    if not (screenshot or has_display()):
        raise PlenoscopeError("There is no display. Set DISPLAY; `view` also takes --screenshot.")
    app.start_qt()
    return app


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal, and one line a stage in a log."""
    if not sys.stderr.isatty():
        seen: set[str] = set()

        def log(stage: str, done: int, total: int) -> None:
            if stage not in seen and total > 1:
                seen.add(stage)
                print(f"{stage}...", file=sys.stderr)

        yield log
        return

    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )
