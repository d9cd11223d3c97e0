"""Rate against quality."""

import re

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

from .prediction import is_coding
from .votes import table

_NUMBER = r"\d+(\.\d+)?(e-\d+)?[-_ ]?(bpp|[km]b?|[km]bps)?"
_LEVEL = re.compile(
    rf"([-_ ](at|q|r|rate|level|lambda)?|[-_ ]?(qp|crf))[-_ =]?{_NUMBER}$"
    r"|[-_ ](low|mid|medium|high|lossless)$",
    re.IGNORECASE,
)


def method_of(stimulus: str) -> str:
    """Its name without the rate or setting at the end; empty if there is none."""
    return _LEVEL.sub("", stimulus) if _LEVEL.search(stimulus) else ""


def on_curves(scores: pd.DataFrame) -> pd.DataFrame:
    """The rows with a rate and a score, and their `curve`: the family, unless that would join
    several methods with rates of their own, such as two codecs."""
    known = scores.dropna(subset=["bpp", "score"])
    known = known.assign(curve=known["family"])
    for family, own in known.groupby("family"):
        methods = own["stimulus"].map(method_of)
        if np.count_nonzero(own["stimulus"].groupby(methods).nunique() > 1) > 1:
            known.loc[own.index, "curve"] = (f"{family} " + methods).str.strip()
    return known


def bd_rate(anchor: np.ndarray, test: np.ndarray) -> float:
    """Bjøntegaard's mean change of rate at equal quality, in per cent, from (n, 2) rates and
    qualities. NaN without two points each and a shared range of quality."""
    curves = [_frontier(points) for points in (anchor, test)]
    low, high = max(curve[0, 1] for curve in curves), min(curve[-1, 1] for curve in curves)
    if high <= low:
        return np.nan
    areas = [PchipInterpolator(c[:, 1], np.log(c[:, 0])).integrate(low, high) for c in curves]
    return float(100 * np.expm1((areas[1] - areas[0]) / (high - low)))


def noted_bd_rate(anchor: np.ndarray, test: np.ndarray) -> tuple[float, str]:
    """With what a reader must know of it."""
    if np.isnan(rate := bd_rate(anchor, test)):
        return rate, "the curves share no range of quality"
    skipped = sum(len(points) - len(_frontier(points)) for points in (anchor, test))
    return rate, f"points left out, where quality fell as the rate rose: {skipped}" * bool(skipped)


def _frontier(points: np.ndarray) -> np.ndarray:
    """Without the points that a lower rate matches, so that quality rises."""
    points = points[np.lexsort((-points[:, 1], points[:, 0]))]
    return points[points[:, 1] > np.maximum.accumulate(np.r_[-np.inf, points[:-1, 1]])]


def bd_rates(scores: pd.DataFrame) -> pd.DataFrame:
    """Each curve against the first of coding, or else against the first of all."""
    known, rows = on_curves(scores), []
    family_of = dict(zip(known["curve"], known["family"], strict=True))
    families = sorted(family_of, key=lambda curve: (not is_coding(family_of[curve]), curve))
    for (mode, scene), own in known.groupby(["mode", "scene"], sort=False):  # pyright: ignore
        curves = {f: points[["bpp", "score"]].to_numpy(float) for f, points in own.groupby("curve")}
        for family in (f for f in families[1:] if f in curves and families[0] in curves):
            found = noted_bd_rate(curves[families[0]], curves[family])
            rows.append((mode, scene, family, families[0], *found))
    return table(["mode", "scene", "family", "anchor", "bd_rate", "note"], rows)
