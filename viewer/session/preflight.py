"""What an operator should know before an observer sits down."""

import datetime
import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ...core.errors import InputError
from ...core.files import check_writable, free_bytes
from ...core.study.records import Setup
from ...core.study.watching import Pace
from ...render import context
from ...render.study.survey import Survey
from .projection import layout_for

_LEAST_ROOM = 100 << 20  # bytes
_STALE_DAYS = 90


class Finding(NamedTuple):
    level: Literal["fine", "warning", "stop"]
    text: str


def preflight(survey: Survey, setup: Setup, exact: bool) -> list[Finding]:
    """The gravest first."""
    count = sum(len(cast.spec.stimulus) for cast in survey.casts.values())
    found = [
        Finding("fine", f"All {count} stimuli open."),
        *(Finding("stop", text) for text in survey.obstacles()),
        *_fit(survey, setup),
        *_screen(setup, exact),
        *_rates(survey, setup),
        *_profile(setup),
        *_disk(survey),
        *(Finding("warning", text) for text in survey.warnings),
    ]
    return sorted(found, key=lambda finding: ("stop", "warning", "fine").index(finding.level))


def _fit(survey: Survey, setup: Setup) -> Iterator[Finding]:
    layout, count = layout_for(survey.file.study, (setup.width, setup.height)), survey.pictures
    large = {
        f"{scene} ({route.size[0]}x{route.size[1]})": None
        for scene, facts in survey.catalogue.items()
        for route in facts.routes.values()
        if not layout.fits(route.size, count)
    }
    screen = f"{setup.width}x{setup.height} pixels"
    if large:
        remedy = f"Use a larger screen or, in every lab, set crop = {list(layout.room(count))}."
        yield Finding("stop", f"Stimuli do not fit {screen}: {', '.join(large)}. {remedy}")
    else:
        yield Finding("fine", f"Every stimulus fits {screen}, pixel for pixel.")


def _screen(setup: Setup, exact: bool) -> Iterator[Finding]:
    if exact:
        bits = (
            f"{setup.bits_requested} bits a colour were asked for, and {setup.bits_granted} granted"
        )
        yield Finding("fine", f"A test picture was read back exactly; {bits}.")
    else:
        remedy = "Turn off the driver's antialiasing and image enhancement."
        yield Finding("stop", f"A test picture did not come back exactly. {remedy}")
    if context.is_hardware(setup.renderer):
        yield Finding("fine", f"OpenGL is in hardware: {setup.renderer}.")
    else:
        yield Finding("warning", f"OpenGL is in software: {setup.renderer}. Frames may be late.")
    if setup.vsync:
        yield Finding("fine", f"Swaps wait for the refresh, measured at {setup.refresh_hz:.2f} Hz.")
    else:
        stand_in = f"A timer stands in at {setup.refresh_hz:.0f} Hz, and pictures may tear."
        yield Finding("warning", f"There is no vsync. {stand_in}")
    if os.environ.get("XDG_SESSION_TYPE") == "wayland":
        check = "Check the one-pixel grid in `plenoscope calibrate`."
        yield Finding("warning", f"Wayland may rescale the screen unseen. {check}")


def _rates(survey: Survey, setup: Setup) -> Iterator[Finding]:
    routes = [f.routes["passive"] for f in survey.catalogue.values() if "passive" in f.routes]
    for route in {route.rate: route for route in routes}.values():
        real = setup.refresh_hz / Pace.of(route, "passive", setup.refresh_hz, setup.vsync).hold
        if abs(real / route.rate - 1) > 0.02:
            rates = f"{real:.1f} a second, not {route.rate:g}"
            yield Finding(
                "warning", f"Views are held for whole refreshes, so they play at {rates}."
            )


def _profile(setup: Setup) -> Iterator[Finding]:
    if not (profile := setup.profile):
        yield Finding("warning", "No display profile is chosen, so the display is uncalibrated.")
        return
    colour = f"corrected by {profile.correction}" if profile.correction else "passed through"
    angle = f"; {ppd:.0f} pixels a degree" if (ppd := profile.pixels_per_degree) else ""
    yield Finding("fine", f"Profile {profile.name} of {profile.date}: colours are {colour}{angle}.")
    resized = max(abs(profile.width - setup.width), abs(profile.height - setup.height))
    if profile.screen != setup.screen or resized > 2:  # desktop scaling rounds sizes
        made_on = f"{profile.screen} at {profile.width}x{profile.height}"
        yield Finding("warning", f"The profile was made on another screen: {made_on}.")
    if (age := (datetime.date.today() - profile.date).days) > _STALE_DAYS:
        yield Finding("warning", f"The profile is {age} days old. Measure the display again.")


def _disk(survey: Survey) -> Iterator[Finding]:
    folder = survey.file.folder("sessions")
    try:
        check_writable(folder)
    except InputError as error:
        yield Finding("stop", str(error))
        return
    if (free := free_bytes(folder)) < _LEAST_ROOM:
        yield Finding("stop", f"{folder} has only {free >> 20} MB free. Make room on its disk.")
