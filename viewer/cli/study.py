"""`plenoscope study`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from .common import Backend, Monitor, one_of, progress_bar, start_windows, tell

commands = typer.Typer(
    help="Design, run and export a subjective study.", no_args_is_help=True, rich_markup_mode=None
)

StudyPath = Annotated[Path, Argument(metavar="STUDY.toml")]
Observer = Annotated[str, Argument(metavar="OBSERVER", help="The observer's code.")]
Lab = Annotated[str | None, Option(metavar="NAME", help="The observer's lab.")]
Simulated = Annotated[bool, Option("--simulated", help="Use the simulated observers' sessions.")]


@commands.command()
def new(
    source: Annotated[Path, Argument(metavar="FOLDER|stimuli.csv")],
    out: Annotated[Path, Option(metavar="STUDY.toml", help="The file to write.")] = Path(
        "study.toml"
    ),
    ref: Annotated[
        str | None, Option("--ref", metavar="NAME", help="The references' name, or the one's path.")
    ] = None,
    method: Annotated[
        str, one_of("dscs+pc|dscs|dsis|acr|pc", "What observers are asked.")
    ] = "dscs+pc",
    modes: Annotated[str, Option(metavar="A,B", help="passive, interactive.")] = "passive",
    title: Annotated[
        str | None, Option(metavar="TEXT", help="By default, the one scene's or the folder's name.")
    ] = None,
) -> None:
    """Write a commented study file for a folder of stimuli or a stimuli.csv."""
    from ...core.errors import InputError
    from ...core.files import write_bytes
    from ...core.study.draft import study_text
    from ...core.study.finding import find_scenes
    from ..style import count

    if out.exists():
        raise InputError(out, "exists already. Choose another name with --out.")
    scenes, skipped = find_scenes(source, ref)
    tell([f"not taken as stimuli: {', '.join(dict.fromkeys(skipped))}"] if skipped else [])
    folder = (source if source.is_dir() else source.parent).resolve()
    title = title or (next(iter(scenes)) if len(scenes) == 1 else folder.name)
    text = study_text(scenes, out, title, method, modes.split(","))
    write_bytes(out, text.encode(errors="replace"))
    stimuli = count(sum(len(entries) - 1 for entries in scenes.values()), "stimulus", "stimuli")
    tell([f"{stimuli} in {count(len(scenes), 'scene')}. Next: plenoscope study check {out}"])
    print(out)


@commands.command()
def check(
    study: StudyPath,
    prepare: Annotated[
        bool, Option("--prepare", help="Also draw the splats' frames ahead now.")
    ] = False,
    backend: Backend = "auto",
) -> None:
    """Open every stimulus, report each mistake, and estimate duration and memory."""
    from ...core.study.study_file import StudyFile
    from ...render import Engine
    from ...render.study.survey import Survey
    from .outlook import outlook

    file = StudyFile(study)
    with progress_bar() as progress:
        survey = Survey(file, Engine(backend), progress, thorough=True)
        if prepare:
            survey.prepare(progress)
    tell([*survey.warnings, *survey.obstacles()])
    for name, fact in outlook(survey):
        print(f"{name:<14}{fact}")


@commands.command()
def run(
    study: StudyPath,
    observer: Annotated[str, Option(metavar="CODE", help="Fill in the observer's code.")] = "",
    lab: Lab = None,
    screen: Monitor = None,
    profile: Annotated[
        str | None, Option(metavar="NAME", help="A display profile's name, or its .json file.")
    ] = None,
    start: Annotated[
        bool, Option("--start", help="Begin after the check, if nothing is left to fill in.")
    ] = False,
    backend: Backend = "auto",
) -> None:
    """Open the operator's window, to start or resume sessions."""
    from ...core.display import profile_path
    from ...core.study.study_file import StudyFile
    from ...render import Engine

    file = StudyFile(study)
    app = start_windows()
    from ..session.operator import OperatorWindow

    window = OperatorWindow(
        file, Engine(backend), screen, profile_path(profile) if profile else None
    )
    window.form.code.setText(observer)
    window.form.lab.setText(lab or window.form.lab.text())
    window.start_when_ready = start
    window.show()
    app.run_until_closed(window)


@commands.command()
def simulate(
    study: StudyPath,
    observers: Annotated[int, Option(metavar="N", min=1, max=1000, help="How many.")] = 20,
    labs: Annotated[int, Option(metavar="N", min=1, help="Deal them to this many labs.")] = 1,
    seed: Annotated[int, Option(metavar="N", help="Of their answers.")] = 0,
    backend: Backend = "auto",
) -> None:
    """A dry run with simulated observers, in place of the last one."""
    from ...core.study import simulate as simulation
    from ...core.study.folder import SessionFolder
    from ...core.study.study_file import StudyFile
    from ...render import Engine
    from ...render.study.survey import Survey

    folder = SessionFolder(StudyFile(study), simulated=True)
    with progress_bar() as progress:
        catalogue = Survey(folder.file, Engine(backend), progress).catalogue
        simulation.simulate(
            folder,
            catalogue,
            observers,
            labs,
            seed=seed,
            progress=lambda done: progress("Simulating observers", done, observers),
        )
    votes = sum(len(session.votes) for session in folder.sessions if session.header.simulated)
    print(f"{observers} simulated observers gave {votes} votes: {folder.path}")


@commands.command()
def export(
    study: StudyPath,
    out: Annotated[Path, Option(metavar="DIR", help="Where the CSV files go.")],
    simulated: Simulated = False,
) -> None:
    """Write the sessions' votes, trials and viewing times as CSV files."""
    from ...core.files import check_writable
    from ...core.study import export as tables
    from ...core.study.folder import SessionFolder
    from ...core.study.study_file import StudyFile

    folder = SessionFolder(StudyFile(study), simulated)
    check_writable(out)
    sessions = folder.counted(lambda note: tell([note]))
    for name, rows in tables.export(folder.file.study, sessions, out).items():
        print(f"{rows:>9} rows  {out / name}.csv")


@commands.command()
def replay(
    study: StudyPath,
    observer: Observer,
    lab: Lab = None,
    trial: Annotated[int, Option(metavar="N", min=1, help="The trial to start at.")] = 1,
    simulated: Simulated = False,
    screen: Monitor = None,
    backend: Backend = "auto",
) -> None:
    """Show what an observer saw, with the names and the votes."""
    from ...core.errors import InputError, PlenoscopeError
    from ...core.study.folder import SessionFolder, hashes_in
    from ...core.study.study_file import StudyFile
    from ...render import Engine
    from ...render.study.survey import Survey

    folder = SessionFolder(StudyFile(study), simulated)
    session = folder.require(observer, lab)[0]
    if trial > len(session.votes):
        raise InputError(
            session.path, f"has {len(session.votes)} votes, so no trial {trial} to show."
        )
    app = start_windows()
    from ..session.forms import find_monitor
    from ..session.replay import Replay
    from ..session.screen import Screen

    monitor = find_monitor(screen)
    with progress_bar() as progress:
        survey = Survey(folder.file, Engine(backend), progress)
    if cause := folder.objection(session, hashes_in(survey.catalogue)):
        raise InputError(
            session.path, f"cannot be replayed: {cause}. Restore what it was run with."
        )
    window = Screen(monitor, surround=folder.file.study.screen.surround)
    window.play(shown := Replay(window, survey, session, trial))
    app.run_until_closed(window)
    shown.close()
    if shown.error:
        raise PlenoscopeError(shown.error)


@commands.command()
def remove(
    study: StudyPath,
    observer: Observer,
    lab: Lab = None,
    yes: Annotated[bool, Option("--yes", help="Really delete; without it, only list.")] = False,
) -> None:
    """Delete the session of an observer who has withdrawn."""
    from ...core.errors import PlenoscopeError
    from ...core.study.folder import SessionFolder
    from ...core.study.study_file import StudyFile

    folder = SessionFolder(StudyFile(study))
    sessions = folder.require(observer, lab)
    if not yes:
        files = ", ".join(f"{session.path} ({len(session.votes)} votes)" for session in sessions)
        raise PlenoscopeError(f"This would delete {files} for good. Add --yes to do so.")
    for session in sessions:
        folder.remove(session)
        print(f"Deleted {session.path}")
    tell(["export again, and delete the copies and exports that you have elsewhere"])
