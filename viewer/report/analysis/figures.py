"""The analysis's plots, as SVG. A function that has nothing to show gives None."""

import io
import math
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from ....core.stats.analysis import Analysis
from ....core.stats.resampling import quietly
from ....core.stats.votes import ANY, MODES

_WIDTH = 10.5  # inches
_MOST_PANELS, _MOST_ROWS = 24, 60  # beyond these, the tables have the rest
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#8c6bb1")
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "plenoscope",
    "text.parse_math": False,  # names are text
}
_GUIDE: Any = {"color": "#999999", "linewidth": 0.8, "zorder": 0}


def _panels(count: int, across: int, height: float, **shared: Any) -> tuple[Figure, list[Any]]:
    across = min(across, count)
    rows = math.ceil(count / across)
    figure = Figure(
        (_WIDTH * (1 if across > 1 else 0.6), rows * height + 0.5), layout="constrained"
    )
    axes = list(figure.subplots(rows, across, squeeze=False, **shared).ravel())
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def _short(name: str, most: int = 26) -> str:
    plain = "".join(letter if letter.isprintable() else " " for letter in name)
    return plain if len(plain) <= most else f"{plain[: most // 2 - 1]}…{plain[-most // 2 :]}"


def _legend(figure: Figure, axes: list[Any]) -> None:
    found = {}
    for ax in axes:
        handles, labels = ax.get_legend_handles_labels()
        found |= dict(zip(labels, handles, strict=True))
    if len(found) > 1:
        figure.legend(
            found.values(), found.keys(), loc="outside lower center", ncols=min(6, len(found))
        )


def _hues(analysis: Analysis) -> dict[str, str]:
    families = sorted(set(analysis.panel.families[analysis.panel.tested].tolist()))
    return {family: _COLOURS[i % len(_COLOURS)] for i, family in enumerate(families)}


def _dots(ax: Any, y: Any, values: Iterable[Any], colour: str, label: str) -> None:
    middle, low, high = values
    ax.hlines(y, low, high, color=colour, linewidth=1.2)
    ax.plot(middle, y, "o", color=colour, markersize=4, label=_short(label))


def _name_rows(ax: Any, names: Any) -> None:
    ax.set_yticks(range(len(names)), [_short(name) for name in names])
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.locator_params(axis="x", nbins=5)
    ax.grid(axis="x", color="#e6e6e6")
    ax.set_axisbelow(True)


def _offset(i: int, count: int) -> float:
    return (i - (count - 1) / 2) * min(0.3, 0.7 / count)


def scores(analysis: Analysis) -> Figure:
    panel, frame = analysis.panel, analysis.scores
    scenes = list(panel.spans)[:_MOST_PANELS]
    longest = min(_MOST_ROWS, max(panel.spans[s].stop - panel.spans[s].start for s in scenes))
    pitch = 0.14 + 0.04 * len(panel.modes)
    figure, axes = _panels(len(scenes), 3, 0.9 + pitch * max(longest, 7))
    with quietly():
        ends = frame[["score", "low", "high"]].to_numpy(float)
        low, high = np.nan_to_num([np.nanmin(ends), np.nanmax(ends)])
    for ax, scene in zip(axes, scenes, strict=True):
        own = frame.loc[frame["scene"] == scene]
        names = (
            own.groupby("stimulus")["score"].mean().sort_values(ascending=False).index[:_MOST_ROWS]
        )
        for i, mode in enumerate(panel.modes):
            rows = own.loc[own["mode"] == mode].set_index("stimulus").reindex(names)
            y, colour = (
                np.arange(len(names)) + _offset(i, len(panel.modes)),
                _COLOURS[i % len(_COLOURS)],
            )
            _dots(ax, y, (rows["score"], rows["low"], rows["high"]), colour, mode)
            noted = (rows["note"].fillna("") != "").to_numpy()
            ax.plot(rows["score"][noted], y[noted], "o", color="white", markersize=2.2)
        _name_rows(ax, names)
        margin = 0.04 * (high - low) or 1
        ax.set(title=_short(scene), xlabel=panel.unit, xlim=(low - margin, high + margin))
    _legend(figure, axes)
    return figure


def observers(analysis: Analysis) -> Figure | None:
    frame = analysis.observers
    labels = {
        "spearman": "Spearman with the others' mean",
        "likelihood": "Standardised log-likelihood",
        "bt500": "Share of outlying ratings (BT.500)",
    }
    shown = [name for name in labels if name in frame and bool(frame[name].notna().any())]
    if not shown:
        return None
    figure, axes = _panels(len(shown), 3, 2.8)
    for ax, name in zip(axes, shown, strict=True):
        ordered = frame.dropna(subset=[name]).sort_values(name)
        x, kept = np.arange(1, len(ordered) + 1), ordered["kept"].to_numpy()
        for own, label, mark, colour in (kept, "kept", "o", 0), (~kept, "rejected", "x", 1):
            if own.any():
                ax.plot(
                    x[own],
                    ordered[name][own],
                    mark,
                    color=_COLOURS[colour],
                    markersize=4,
                    label=label,
                )
        if name in analysis.rules:
            ax.axhline(analysis.rules[name], linestyle="--", label="threshold", **_GUIDE)
        ax.set(title=labels[name], xlabel="observers, in order")
        ax.xaxis.get_major_locator().set_params(integer=True)
    _legend(figure, axes)
    return figure


def _by_family(
    ax: Any, analysis: Analysis, families: np.ndarray, x: np.ndarray, y: np.ndarray
) -> None:
    for family, colour in _hues(analysis).items():
        if (own := families == family).any():
            ax.plot(
                x[own], y[own], "o", color=colour, markersize=4, alpha=0.8, label=_short(family)
            )


def _against(ax: Any, analysis: Analysis, x: np.ndarray, y: np.ndarray, *names: str) -> None:
    _by_family(ax, analysis, analysis.panel.families, x, y)
    limits = min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1])
    ax.plot(limits, limits, **_GUIDE)
    across, up = (f"{_short(name)}, {analysis.panel.unit}" for name in names)
    ax.set(xlabel=across, ylabel=up, xlim=limits, ylim=limits)


def labs(analysis: Analysis) -> Figure | None:
    panel, rows = analysis.panel, analysis.labs[:_MOST_PANELS].to_dict("records")  # pyright: ignore
    if not rows:
        return None
    figure, axes = _panels(len(rows), 3, 3.2)
    for ax, row in zip(axes, rows, strict=True):
        names = row["lab_a"], row["lab_b"]
        x, y = (panel.score(row["mode"], analysis.kept & (panel.labs == name)) for name in names)
        _against(ax, analysis, x, y, *names)
        mode = f"{_short(row['mode'], 12)}: " * (row["mode"] != ANY)
        ax.set_title(f"{mode}r = {row['pearson']:.3f}, ceiling {row['ceiling']:.3f}")
    _legend(figure, axes)
    return figure


def modes(analysis: Analysis) -> Figure | None:
    if (shifts := analysis.modes).empty:
        return None
    several = len(shifts) > 1
    figure, axes = _panels(2 + several, 3, max(3.2, 0.25 * len(shifts)))
    before, after = (analysis.resampling.scores[mode].value for mode in MODES)
    _against(axes[0], analysis, before, after, *MODES)
    axes[0].set_title("Each stimulus")
    kinds = {
        "Shift of each family": ("shift", "low", "high"),
        "After a change of scale": ("shift_adjusted", "adjusted_low", "adjusted_high"),
    }
    for ax, (title, columns) in zip(axes[1:], kinds.items(), strict=False):
        for y, row in enumerate(shifts.to_dict("records")):
            _dots(
                ax, [y], ([row[c]] for c in columns), _hues(analysis)[row["family"]], row["family"]
            )
        ax.axvline(0, **_GUIDE | {"color": "#444444", "zorder": 1})
        _name_rows(ax, shifts["family"])
        ax.set(title=title, xlabel=f"interactive − passive, {analysis.panel.unit}")
    _legend(figure, axes)
    return figure


def looking(analysis: Analysis) -> Figure | None:
    panel, dwell, views = analysis.panel, analysis.dwell, analysis.metric_values.views
    scenes = [scene for scene in panel.spans if scene in set(dwell["scene"])][:_MOST_PANELS]
    if not scenes:
        return None
    metric = "ssim" if "ssim" in views else next(iter(views), None)
    figure, axes = _panels(len(scenes), 3, 3.2 if len(scenes) > 1 else 4.2)
    for ax, scene in zip(axes, scenes, strict=True):
        grid, span = np.array(analysis.votes.grids[scene]), panel.spans[scene]
        seconds = dwell.loc[dwell["scene"] == scene].groupby("view")["seconds"].sum()
        looked = seconds.reindex(grid.ravel(), fill_value=0).to_numpy(float)  # pyright: ignore
        own = [v for i, v in views.get(metric or "", {}).items() if span.start <= i < span.stop]
        with quietly():
            quality = np.array(
                [np.nanmean([v.get(name, np.nan) for v in own]) for name in grid.ravel()]
            )
        ax.set_facecolor("#d9d9d9")
        picture = ax.imshow(
            quality.reshape(grid.shape),
            cmap="inferno_r",
            aspect="equal" if len(grid) > 1 else "auto",
        )
        if np.isfinite(quality).any():
            figure.colorbar(picture, ax=ax, shrink=0.8, label=f"mean {_short(metric or '')}")
        rows, cols = np.indices(grid.shape).reshape(2, -1)
        largest = (130 * (1 if len(scenes) > 1 else 1.6) / max(grid.shape)) ** 2
        ax.scatter(
            cols,
            rows,
            largest * looked / looked.max(),
            "#4fe0ff",
            edgecolors="#111111",
            linewidths=0.5,
        )
        ax.set(title=_short(scene), xticks=[], yticks=[])
        ax.spines[:].set_visible(False)
    return figure


def metrics(analysis: Analysis) -> Figure | None:
    frame = analysis.prediction.metrics
    if frame.empty:
        return None
    frame, modes = frame.loc[frame["family"] == ANY], analysis.panel.modes
    names = (
        frame.groupby("metric")["spearman"].max().sort_values(ascending=False).index[:_MOST_ROWS]
    )
    poolings = list(dict.fromkeys(frame["pooling"]))
    figure, axes = _panels(
        len(modes), 2, 1.2 + len(names) * (0.2 + 0.08 * len(poolings)), sharex=True
    )
    for ax, mode in zip(axes, modes, strict=True):
        for i, pooling in enumerate(poolings):
            rows = frame.loc[(frame["mode"] == mode) & (frame["pooling"] == pooling)]
            rows = rows.set_index("metric").reindex(names)
            found = (rows[f"spearman{end}"] for end in ("", "_low", "_high"))
            _dots(
                ax,
                np.arange(len(names)) + _offset(i, len(poolings)),
                found,
                _COLOURS[i % len(_COLOURS)],
                pooling,
            )
        _name_rows(ax, names)
        ax.set(title=_short(mode) * (mode != ANY), xlabel="Spearman with the scores")
    _legend(figure, axes)
    return figure


def fits(analysis: Analysis) -> Figure | None:
    prediction = analysis.prediction
    shown = [(mode, lead) for lead in prediction.leads for mode in prediction.scores][:_MOST_PANELS]
    if not shown:
        return None
    figure, axes = _panels(len(shown), 4, 2.6)
    for ax, (mode, measure) in zip(axes, shown, strict=True):
        x = prediction.values[measure]
        _by_family(ax, analysis, prediction.families, x, prediction.scores[mode])
        along = np.linspace(x.min(), x.max(), 100)
        ax.plot(along, prediction.mappings[mode, measure](along), color="#222222", linewidth=1)
        label = _short("{} ({})".format(*measure), 32)
        ax.set(title=_short(mode) * (mode != ANY), xlabel=label, ylabel=analysis.panel.unit)
    _legend(figure, axes)
    return figure


def rates(analysis: Analysis) -> Figure | None:
    known, modes = analysis.scores.dropna(subset=["bpp", "score"]), analysis.panel.modes
    if not (scenes := list(dict.fromkeys(known["scene"]))[:_MOST_PANELS]):
        return None
    figure, axes = _panels(len(scenes), 3, 2.8)
    for ax, scene in zip(axes, scenes, strict=True):
        own = known.loc[known["scene"] == scene].sort_values("bpp")
        for (family, mode), rows in own.groupby(["family", "mode"]):  # pyright: ignore
            colour, first = _hues(analysis).get(family, "#555555"), mode == modes[0]
            label = _short(family) + f", {_short(mode)}" * (len(modes) > 1)
            ax.vlines(
                rows["bpp"], rows["low"], rows["high"], color=colour, linewidth=0.8, alpha=0.6
            )
            ax.plot(
                rows["bpp"],
                rows["score"],
                "o-" if first else "s--",
                color=colour,
                markersize=3,
                linewidth=1,
                label=label,
            )
        ax.set(title=_short(scene), xscale="log", xlabel="bits a pixel", ylabel=analysis.panel.unit)
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter("{x:g}" if own["bpp"].max() < 4 * own["bpp"].min() else "")
    _legend(figure, axes)
    return figure


FIGURES: dict[str, Callable[[Analysis], Figure | None]] = {
    draw.__name__: draw for draw in (scores, observers, labs, modes, looking, metrics, fits, rates)
}


def draw_figures(analysis: Analysis) -> dict[str, bytes]:
    drawn = {}
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the text stays text, for the reader's fonts
        for name, draw in FIGURES.items():
            if figure := draw(analysis):
                if analysis.votes.simulated:
                    figure.suptitle("SIMULATED OBSERVERS", color="#b3261e", weight="bold", size=10)
                figure.savefig(out := io.BytesIO(), format="svg", metadata={"Date": None})
                drawn[name] = out.getvalue()
    return drawn
