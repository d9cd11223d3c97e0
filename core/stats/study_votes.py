"""Reads the votes of a study's own sessions."""

from collections import Counter
from pathlib import Path

from ..study.export import dwell_of, names_of
from ..study.folder import SessionFolder
from ..study.methods import REFERENCE
from ..study.study_file import StudyFile
from .votes import DWELL, PAIRS, RATINGS, Votes, table


def read_study(path: Path | str, simulated: bool = False) -> Votes:
    file, notes = StudyFile(path), []
    study, sessions = file.study, SessionFolder(file, simulated).counted(notes.append)
    ratings, pairs, dwell = [], [], []
    for session, (observer, lab) in zip(sessions, names_of(sessions), strict=True):
        logs = session.logs() if "interactive" in study.modes else {}
        looked: Counter[tuple[str, str, str]] = Counter()
        for trial, vote in session.answers:
            if trial.task == "pc":
                pairs.append((observer, lab, *trial.win_for(vote.stimulus), vote.dropped))
            else:
                rating = trial.mode, trial.scene, vote.stimulus, vote.score
                ratings.append((observer, lab, *rating, vote.dropped))
            if trial.mode == "interactive":
                views = session.header.catalogue[trial.scene].routes[trial.mode].views
                for stop, seconds in dwell_of(logs[trial.number][1], vote.seconds).items():
                    for name in set(trial.shown) - {REFERENCE}:
                        looked[trial.scene, name, views[stop]] += seconds  # pyright: ignore
        dwell += [(observer, *key, seconds) for key, seconds in looked.items()]

    stimuli = {(scene.name, one.name): one for scene in study.tested for one in scene.stimulus}
    grids = {
        scene: [
            route.views[at : at + route.shape[1]]
            for at in range(0, len(route.views), route.shape[1])
        ]
        for scene, facts in sessions[0].header.catalogue.items()
        if (route := facts.routes.get("interactive"))
    }
    return Votes(
        table(RATINGS, ratings),
        table(PAIRS, pairs),
        families={key: one.family for key, one in stimuli.items() if one.family},
        bpp={key: one.bpp for key, one in stimuli.items() if one.bpp},
        references={scene.name: REFERENCE for scene in study.tested},
        dwell=table(DWELL, dwell),
        grids=grids,
        title=study.title,
        method=study.method,
        simulated=simulated,
        notes=[f"{note[0].upper()}{note[1:].removesuffix('.')}." for note in notes],
    )
