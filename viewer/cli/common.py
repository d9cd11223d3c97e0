"""Options and output that several commands share."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

if TYPE_CHECKING:
    from ...render.scoring import Options

_LOG_SECONDS = 30


def one_of(choices: str, purpose: str) -> Any:
    """An option whose values, divided by bars, the shell completes. Its user checks them."""
    return Option(metavar=choices, help=purpose, autocompletion=lambda: choices.split("|"))


def metric_names(incomplete: str) -> list[str]:
    """Completes the last name of a list with commas."""
    from ...core.metrics import METRICS

    head, comma, _ = incomplete.rpartition(",")
    return [head + comma + name for name in METRICS]


Backend = Annotated[str, one_of("auto|cpu|gl|cuda", "What draws splats.")]
Antialiased = Annotated[
    bool, Option("--antialiased", help="Draw splats as trained in antialiased (mip) mode.")
]
Reference = Annotated[Path | None, Option("--ref", metavar="REF", help="The reference.")]
Cameras = Annotated[
    Path | None,
    Option(metavar="CAPTURE", help="Take the cameras from this capture or light field."),
]
Central = Annotated[
    int | None, Option(metavar="N", min=1, help="Keep a light field's central N x N views.")
]
Mask = Annotated[
    Path | None, Option(metavar="DIR", help="Score only where each view's mask is white.")
]
ColorFit = Annotated[
    str,
    one_of("none|global|view", "Fit each test's colours to the reference's first."),
]
Display = Annotated[
    str | None,
    Option(metavar="PROFILE", help="The calibrated display that cvvdp and flip model."),
]
WeightsFolder = Annotated[
    Path | None, Option(metavar="DIR", help="Take trained weights from here, with no network.")
]
CrossScore = Annotated[
    Path | None,
    Option(metavar="F", help="CrossScore's authors' .ckpt, or your own .safetensors."),
]
Steps = Annotated[int, Option(metavar="N", min=1, max=10**7, help="Of training, one view each.")]
Seed = Annotated[int, Option(metavar="N", min=0, help="Decides the order of the views.")]
Trainer = Annotated[str, one_of("auto|cpu|cuda", "What trains the splats.")]
Monitor = Annotated[
    int | None, Option(metavar="N", min=1, help="The observer's monitor; by default, the last.")
]


def start_windows(unseen: bool = False) -> ModuleType:
    """Starts Qt, and gives `window.app`. A window that only saves files may stay `unseen`."""
    from ...core.errors import PlenoscopeError
    from ..window.display import has_display

    try:
        from ..window import app
    except ImportError as error:
        message = f"Qt cannot start ({error}). `make system` installs what it needs."
        raise PlenoscopeError(message) from error
    if not (unseen or has_display()):
        raise PlenoscopeError("There is no display. Set DISPLAY; `view` also takes --screenshot.")
    app.start_qt()
    return app


def scoring_options(
    mask: Path | None,
    color_fit: str,
    display: str | None,
    weights: Path | None,
    crossscore: Path | None = None,
) -> Options:
    from ...core.display import DisplayProfile, profile_path
    from ...core.errors import InputError
    from ...core.metrics.weights import CHECKPOINT, FOLDER
    from ...render.scoring import Options

    if weights:
        os.environ[FOLDER] = str(weights)  # helper processes inherit it
    if crossscore:
        if crossscore.suffix.lower() not in (".ckpt", ".safetensors") or not crossscore.is_file():
            raise InputError(crossscore, "is not a .ckpt or .safetensors file. Check the path.")
        os.environ[CHECKPOINT] = str(crossscore)
    profile = DisplayProfile.load(profile_path(display)) if display else None
    return Options(mask, color_fit.lower(), profile)


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal; in a log, a line for each stage and then two a minute."""
    from ...core.progress import NEWS, Pace

    pace = Pace()
    if not sys.stderr.isatty():
        seen: dict[str, float] = {}

        def log(stage: str, done: int, total: int) -> None:
            stage, *news = stage.split(NEWS)
            left, now = pace.remaining(stage, done, total), time.monotonic()
            if stage not in seen and total > 1:
                seen[stage] = now
                print(f"{stage}...", file=sys.stderr)
            elif left and now - seen.get(stage, now) > _LOG_SECONDS:
                seen[stage] = now
                print(f"{stage}: {done / total:.0%}", left, *news, sep=", ", file=sys.stderr)

        yield log
        return

    from rich.console import Console
    from rich.progress import Progress, TextColumn

    columns = *Progress.get_default_columns()[:-1], TextColumn("{task.fields[left]}")
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None, left="")

        def draw(stage: str, done: int, total: int) -> None:
            left = pace.remaining(stage.split(NEWS)[0], done, total)
            bar.update(task, description=stage, completed=done, total=total, left=left)

        yield draw
