"""The display that ColorVideoVDP and FLIP assume: a user's profile, or their authors' default."""

import math
from typing import NamedTuple

from ..display import DisplayProfile
from ..errors import PlenoscopeError


class Light(NamedTuple):
    peak: float = 200  # cd/m²; the defaults are those of ColorVideoVDP's standard_4k
    black: float = 0.2
    gamma: float | None = None  # None is the sRGB curve
    ambient_lux: float = 250


def pixels_per_degree(profile: DisplayProfile) -> float:
    if not (found := profile.pixels_per_degree):
        raise PlenoscopeError(
            f"The display profile {profile.name} lacks the picture's width or the viewing "
            "distance. Add them with `plenoscope calibrate`."
        )
    return found


def light(profile: DisplayProfile) -> Light:
    """What was not measured is as in standard_4k."""
    usual = Light()
    peak = profile.peak or usual.peak
    black = peak * usual.black / usual.peak if profile.black is None else profile.black
    lux = usual.ambient_lux if profile.ambient_lux is None else profile.ambient_lux
    return Light(peak, black, profile.gamma, lux)


def contrast(shown: Light) -> float:
    return shown.peak / shown.black if shown.black else math.inf


def of_flip(profile: DisplayProfile | None) -> str:
    if profile is None:
        return "FLIP's default: 67 pixels a degree"
    return f"{profile.name}: {pixels_per_degree(profile):.6g} pixels a degree"


def of_cvvdp(profile: DisplayProfile | None) -> str:
    peak, black, gamma, lux = light(profile) if profile else Light()
    curve = f"gamma {gamma:.6g}" if gamma else "sRGB curve"
    sharpness = of_flip(profile) if profile else "standard_4k: 75.4 pixels a degree"
    return f"{sharpness}, {black:.6g} to {peak:.6g} cd/m², {curve}, {lux:.6g} lux"
