"""What a study will ask of its observers and its machine, in words."""

from ...core.study.assignment import observers_to_balance
from ...core.study.schedule import longest_plan
from ...render.study.survey import Survey
from ..style import count


def outlook(survey: Survey) -> list[tuple[str, str]]:
    study = survey.file.study
    stimuli = sum(len(scene.stimulus) for scene in study.tested)
    plans = [longest_plan(study, survey.catalogue, slot) for slot in range(len(study.modes))]
    trials, sittings = max(plans, key=lambda plan: sum(plan[1]))
    most = "up to " if study.method == "dscs+pc" else ""
    minutes = ", ".join(f"{length:.0f}" for length in sittings)
    sizes = [route.size for facts in survey.catalogue.values() for route in facts.routes.values()]
    width, height = map(max, zip(*sizes, strict=True))
    width = survey.pictures * (width + study.screen.gap) - study.screen.gap
    facts = [
        ("Study", f"{study.title}: {study.method}, {' and '.join(study.modes)}"),
        ("Stimuli", f"{stimuli} in {count(len(study.tested), 'scene')}; all open"),
        ("Observer", f"{most}{count(trials, 'trial')}, about {sum(sittings):.0f} minutes"),
        ("Sittings", f"{most}{len(sittings)}; minutes: {minutes}"),
        ("Balance", f"exact with a multiple of {observers_to_balance(study)} observers in a lab"),
        (
            "Screen",
            f"{width}x{height} pixels of pictures, and {height // 6} or more below",
        ),
        ("Memory", f"about {survey.memory / 1e9:.1f} GB"),
    ]
    if survey.to_draw:
        facts.append(("To draw", f"{survey.to_draw / 1e9:.2f} GB of frames; --prepare does it now"))
    return facts
