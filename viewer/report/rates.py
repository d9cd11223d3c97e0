"""Rate against quality: figures for a paper, and Bjøntegaard's differences of rate."""

import io
import warnings
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from ...core.metrics import Metric
from ...core.metrics.pooling import Pooling
from ...core.stats.rate import method_of, noted_bd_rate
from .results import Results

_SIZE = 3.5, 2.6  # inches: one column of two
_INSIDE = 4  # the most curves whose legend fits among them
# Okabe and Ito's colours. With the marks, they also differ in grey, and for 56 curves.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKS = "os^Dv<>P"
_STYLE: Any = {
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "text.parse_math": False,  # names are text
}


class Chart(NamedTuple):
    """Of one scene and one metric."""

    metric: Metric
    pooling: Pooling
    options: str  # the masks and colour fit, in words
    curves: dict[str, np.ndarray]  # by name, (N, 2) bpp and scores, by rising rate

    def bd_rates(self) -> Iterator[tuple[str, str, float, str]]:
        """Each curve, the anchor, the per cent more bits that it takes or NaN, and a note."""
        upwards = 1, 1 if self.metric.scale.higher_is_better else -1
        anchor = max(self.curves, key=lambda name: len(self.curves[name]) > 1)  # the first such
        for name, points in self.curves.items():
            if name != anchor:
                yield name, anchor, *noted_bd_rate(self.curves[anchor] * upwards, points * upwards)

    def files(self) -> dict[str, bytes]:
        """The figure, by its files' endings."""
        found = {}
        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # of a name in a script that the font lacks
            figure = self._figure()
            for kind, undated in {"pdf": {"CreationDate": None}, "png": {}}.items():
                figure.savefig(out := io.BytesIO(), format=kind, dpi=300, metadata=undated)
                found[f".{kind}"] = out.getvalue()
        return found

    def _figure(self) -> Figure:
        below = 0 if len(self.curves) <= _INSIDE else (len(self.curves) + 1) // 2  # legend's rows
        figure = Figure((_SIZE[0], _SIZE[1] + 0.17 * below), layout="constrained")
        axes = figure.subplots()
        looks = zip(self.curves.values(), cycle(_COLOURS), cycle(_MARKS), strict=False)
        lines = [
            axes.plot(*points.T, color=colour, marker=mark, markersize=3.5, linewidth=1.1)[0]
            for points, colour, mark in looks
        ]
        rates = np.concatenate(list(self.curves.values()))[:, 0]
        if (span := rates.max() / rates.min()) > 5:
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 200 else (1,)))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter(NullFormatter())
        else:
            axes.locator_params(axis="x", nbins=5)
        unit = f" ({self.metric.scale.unit})" * bool(self.metric.scale.unit)
        quality = f"{self.metric.label}{unit}, {self.pooling}\n{self.options}".strip()
        axes.set(xlabel="Rate (bits per pixel)", ylabel=quality)
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.grid(color="#e6e6e6", linewidth=0.6)
        if below:
            figure.legend(lines, list(self.curves), loc="outside lower center", ncols=2)
        else:
            axes.legend(lines, list(self.curves))
        return figure


def charts(results: Results) -> Iterator[Chart]:
    """One for each metric that has scores at two rates, by the first of its poolings."""
    tests = enumerate(results.comparison.tests)
    rated = [(test, entry.name, results.listing(test)) for test, entry in tests]
    rated = [(test, name, listing) for test, name, listing in rated if listing.bpp]
    names = _curve_names([(name, listing.family) for _, name, listing in rated])
    for metric in results.sheet.metrics:
        for pooling in results.poolings_of(metric)[:1]:
            points: dict[str, list[tuple[float, float]]] = {}
            for name, (test, _, listing) in zip(names, rated, strict=True):
                # A lossless copy's PSNR is a stand-in for infinity.
                is_true = not metric.scale.unbounded or results.sheet.worst(test, metric)
                if is_true and np.isfinite(score := results.sheet.pooled(test, metric, pooling)[0]):
                    points.setdefault(name, []).append((listing.bpp, score))
            if sum(map(len, points.values())) > 1:
                curves = {name: np.array(sorted(own)) for name, own in points.items()}
                yield Chart(metric, pooling, str(results.scorer.options), curves)


def _curve_names(stimuli: Sequence[tuple[str, str]]) -> list[str]:
    """From their names and families. A family alone would join two codecs into one line."""
    keys = [(method_of(name), own) for name, own in stimuli]
    stems = [stem for stem, _ in set(keys)]
    return [
        stem if stem and stems.count(stem) == 1 else f"{family} {stem}".strip() or name
        for (stem, family), (name, _) in zip(keys, stimuli, strict=True)
    ]
