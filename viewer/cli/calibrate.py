"""`plenoscope calibrate`."""

from typing import Annotated

from typer import Option

from .common import Monitor, start_windows


def calibrate(
    profile: Annotated[
        str, Option(metavar="NAME", help="The profile to make or edit, or its .json file.")
    ] = "",
    screen: Monitor = None,
) -> None:
    """Measure a display, show test patterns, and save its profile for studies."""
    app = start_windows()
    from ..session.calibration import CalibrationWindow

    window = CalibrationWindow(screen, profile)
    window.show()
    app.run_until_closed(window)
    if window.saved:
        print(window.saved)
