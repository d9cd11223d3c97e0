"""The `plenoscope` command. Each command imports what it needs when it runs, so help is instant."""

import io
import sys

import typer

from ..process import tune_process
from . import (
    analyse,
    blame,
    calibrate,
    crossscore,
    degrade,
    demo,
    desktop,
    doctor,
    fit,
    info,
    render,
    score,
    scout,
    study,
    view,
    weights,
)

app = typer.Typer(
    help="See where a light field or a Gaussian-splat reconstruction is wrong.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    view.view,
    info.info,
    render.render,
    score.score,
    blame.blame,
    scout.scout,
    fit.fit,
    crossscore.train_crossscore,
    weights.weights,
    analyse.analyse,
    calibrate.calibrate,
    doctor.doctor,
    desktop.desktop,
):
    app.command()(command)
app.add_typer(degrade.commands, name="degrade")
app.add_typer(study.commands, name="study")


def main(arguments: list[str] | None = None) -> None:
    tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name must not crash an ASCII terminal
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="plenoscope")
    except Exception as error:
        from ...core.errors import PlenoscopeError

        if not isinstance(error, PlenoscopeError):
            raise
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
