"""The words and the legend that go with a shot, on screen, in a figure and in a video."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.comparison import Comparison
from ...core.metrics import Scale
from ...render.overlay import DIFFERENCE_GAIN, GREYS, RAMP, Limits
from ...render.scoring import Options
from ...render.shots import Shot

BETWEEN = "  ·  "


class Legend(NamedTuple):
    title: str
    ticks: list[str]  # at the ramp's start, middle and end
    ramp: np.ndarray = GREYS  # (256, 3) uint8
    hatched: bool = False  # whether hatching marks what the photos do not see


def scale_ticks(scale: Scale, limits: Limits) -> list[str]:
    values = limits[0], sum(limits) / 2, limits[1]
    if limits == scale.limits:
        return [f"{value:g} {scale.unit}".strip() for value in values]
    return [scale.format(value) for value in values]


def legend_of(shot: Shot, options: Options) -> Legend | None:
    if shot.layer == "heatmap" and shot.heat:
        title = _with_options(shot.heat.map, shot, options) + _excuse(shot)
        title += " (auto range)" * shot.request.auto_range
        return Legend(title, scale_ticks(shot.heat.scale, shot.limits), RAMP, shot.heat.needs.depth)
    if shot.layer == "count":
        counts = [f"{count:.0f}" for count in np.linspace(*shot.limits, 3)]
        return Legend("Gaussians per pixel", counts, RAMP)
    if shot.layer == "blame":
        shares = [f"{100 * share:.2g}%" for share in np.geomspace(*shot.limits, 3)]
        return Legend("Blame, as a share of the error", shares, RAMP)
    if shot.layer == "difference" and shot.test:
        most = f"{shot.test.peak / DIFFERENCE_GAIN:.0f} levels"
        return Legend("Absolute difference", ["0", "", most])
    if shot.layer == "depth":
        return Legend("Depth", [f"{shot.limits[0]:.3g}", "", f"{shot.limits[1]:.3g} units"])
    return Legend("Alpha", ["0", "0.5", "1"]) if shot.layer == "alpha" else None


def reference_caption(shot: Shot, comparison: Comparison) -> str:
    assert comparison.reference
    name = comparison.reference.name
    named = "Reference" + f": {name}" * (name.lower() != "reference")
    return named + ", which has no photo here" * (shot.reference is None)


def place_words(shot: Shot, comparison: Comparison) -> list[str]:
    request, words = shot.request, []
    if request.view is not None:
        words.append(comparison.view_label(request.view))
    elif comparison.field is not None:
        words.append("between views")
    return words + ["refocused"] * bool(request.lens.aperture)


def split_words(shot: Shot, comparison: Comparison) -> list[str]:
    view, split = shot.request.view, comparison.split(shot.request.test)
    return [] if view is None or split is None else [str(split[view])]


def score_words(shot: Shot, options: Options) -> list[str]:
    title = _with_options(shot.judge.label, shot, options)
    if shot.is_pending:
        return [f"{title}: measuring…"]
    if not shot.score or shot.request.draft:  # a draft's would be of other pixels
        return list(filter(None, [_with_options("", shot, options)]))
    value, note = shot.judge.scale.format(shot.score.value), shot.score.note
    return [f"{title}: {note}" if note else f"{title} {value}"]


def test_caption(shot: Shot, comparison: Comparison, options: Options) -> str:
    name = comparison.tests[shot.request.test].name
    place = place_words(shot, comparison) + split_words(shot, comparison)
    return BETWEEN.join([name, *place, *score_words(shot, options)])


def _with_options(title: str, shot: Shot, options: Options) -> str:
    """Those that apply at this viewpoint."""
    if shot.mask is None:
        options = replace(options, mask=None)
    if options.color_fit == "view" and not shot.reference:
        options = replace(options, color_fit="none")
    return ", ".join(filter(None, [title, str(options)]))


def _excuse(shot: Shot) -> str:
    """Why the heatmap is not the chosen metric's."""
    metric = shot.request.metric
    if shot.heat is metric:
        return ""
    if shot.judge is not metric:
        return ", as there is no photo here"
    if not metric.map:
        return f", as {metric.label} has no map"
    waiting = shot.is_pending or shot.request.draft
    return (
        f", until {metric.label} is measured" if waiting else f", as {metric.label} has none here"
    )
