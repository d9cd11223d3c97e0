"""The analysis's plots. A function that has nothing to show gives None."""

import io
from collections.abc import Callable

import numpy as np
from matplotlib.figure import Figure

from ....core.metrics import METRICS
from ....core.stats.analysis import Analysis
from ....core.stats.rate import on_curves
from ....core.stats.resampling import quietly
from ....core.stats.votes import ANY, MODES
from . import charts
from .charts import GUIDE, Axes, colour, panels, short

_MOST_PANELS, _MOST_ROWS = 24, 60  # beyond these, the tables have the rest


def scores(analysis: Analysis) -> Figure:
    panel, frame = analysis.panel, analysis.scores
    scenes = list(panel.spans)[:_MOST_PANELS]
    longest = min(_MOST_ROWS, max(panel.spans[s].stop - panel.spans[s].start for s in scenes))
    pitch = 0.14 + 0.04 * len(panel.modes)
    figure, axes = panels(len(scenes), 3, 0.9 + pitch * max(longest, 7))
    with quietly():
        ends = frame[["score", "low", "high"]].to_numpy(float)
        low, high = np.nan_to_num([np.nanmin(ends), np.nanmax(ends)])
    margin = 0.04 * (high - low) or 1
    for ax, scene in zip(axes, scenes, strict=True):
        own = frame.loc[frame["scene"] == scene]
        means = own.groupby("stimulus")["score"].mean()
        names = means.sort_values(ascending=False).index[:_MOST_ROWS]
        for i, mode in enumerate(panel.modes):
            rows = own.loc[own["mode"] == mode].set_index("stimulus").reindex(names)
            y = charts.row_places(len(names), i, len(panel.modes))
            charts.intervals(ax, y, (rows["score"], rows["low"], rows["high"]), colour(i), mode)
            noted = (rows["note"].fillna("") != "").to_numpy()
            ax.plot(rows["score"][noted], y[noted], "o", color="white", markersize=2.2)
        charts.name_rows(ax, names)
        ax.set(title=short(scene), xlabel=panel.unit, xlim=(low - margin, high + margin))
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
    figure, axes = panels(len(shown), 3, 2.8)
    for ax, name in zip(axes, shown, strict=True):
        ordered = frame.dropna(subset=[name]).sort_values(name)
        x, kept = np.arange(1, len(ordered) + 1), ordered["kept"].to_numpy()
        for i, (own, label, mark) in enumerate([(kept, "kept", "o"), (~kept, "rejected", "x")]):
            if own.any():
                charts.points(ax, x[own], ordered[name][own], colour(i), label, mark)
        if name in analysis.rules:
            ax.axhline(analysis.rules[name], linestyle="--", label="threshold", **GUIDE)
        ax.set(title=labels[name], xlabel="observers, in order")
        ax.xaxis.get_major_locator().set_params(integer=True)
    return figure


def labs(analysis: Analysis) -> Figure | None:
    panel, rows = analysis.panel, analysis.labs[:_MOST_PANELS].to_dict("records")  # pyright: ignore
    if not rows:
        return None
    figure, axes = panels(len(rows), 3, 3.2)
    for ax, row in zip(axes, rows, strict=True):
        names = row["lab_a"], row["lab_b"]
        x, y = (panel.score(row["mode"], analysis.kept & (panel.labs == name)) for name in names)
        _against(ax, analysis, x, y, *names)
        mode = f"{row['mode']}: " * (row["mode"] != ANY)
        ax.set_title(f"{mode}r = {row['pearson']:.3f}, ceiling {row['ceiling']:.3f}")
    return figure


def modes(analysis: Analysis) -> Figure | None:
    if (shifts := analysis.modes).empty:
        return None
    several, hues = len(shifts) > 1, _hues(analysis)
    figure, axes = panels(2 + several, 3, max(3.2, 0.25 * len(shifts)))
    before, after = (analysis.resampling.scores[mode].value for mode in MODES)
    _against(axes[0], analysis, before, after, *MODES)
    axes[0].set_title("Each stimulus")
    kinds = {
        "Shift of each family": ["shift", "low", "high"],
        "After a change of scale": ["shift_adjusted", "adjusted_low", "adjusted_high"],
    }
    # One scale about 0 for both, so that a tiny shift looks tiny.
    ends = shifts[[column for columns in kinds.values() for column in columns]].to_numpy(float)
    reach = 1.1 * max(0.1, np.abs(np.nan_to_num(ends)).max())
    for ax, (title, columns) in zip(axes[1:], kinds.items(), strict=False):
        for y, row in enumerate(shifts.to_dict("records")):
            family = row["family"]
            charts.intervals(ax, [y], ([row[c]] for c in columns), hues[family], family)
        ax.axvline(0, **GUIDE | {"color": "#444444", "zorder": 1})
        charts.name_rows(ax, shifts["family"])
        ax.set(title=title, xlabel=f"interactive − passive, {analysis.panel.unit}")
        ax.set_xlim(-reach, reach)
    return figure


def looking(analysis: Analysis) -> Figure | None:
    panel, dwell, views = analysis.panel, analysis.dwell, analysis.metric_values.views
    scenes = [scene for scene in panel.spans if scene in set(dwell["scene"])][:_MOST_PANELS]
    if not scenes:
        return None
    metric = "ssim" if "ssim" in views else next(iter(views), "")
    figure, axes = panels(len(scenes), 3, 3.2 if len(scenes) > 1 else 4.2)
    known = METRICS.get(metric)
    ramp = "inferno" if known and not known.scale.higher_is_better else "inferno_r"  # hot is worse
    for ax, scene in zip(axes, scenes, strict=True):
        grid, span = np.array(analysis.votes.grids[scene]), panel.spans[scene]
        seconds = dwell.loc[dwell["scene"] == scene].groupby("view")["seconds"].sum()
        looked = seconds.reindex(grid.ravel(), fill_value=0).to_numpy(float)  # pyright: ignore
        own = [v for i, v in views.get(metric, {}).items() if span.start <= i < span.stop]
        with quietly():
            means = [np.nanmean([v.get(name, np.nan) for v in own]) for name in grid.ravel()]
        ax.set_facecolor("#d9d9d9")
        aspect = "equal" if len(grid) > 1 else "auto"
        picture = ax.imshow(np.reshape(means, grid.shape), cmap=ramp, aspect=aspect)
        if np.isfinite(means).any():
            figure.colorbar(picture, ax=ax, shrink=0.8, label=f"mean {short(metric)}")
        rows, cols = np.indices(grid.shape).reshape(2, -1)
        widest = 130 * (1 if len(scenes) > 1 else 1.6) / max(grid.shape)  # points
        areas = widest**2 * looked / looked.max()
        ax.scatter(cols, rows, areas, "#4fe0ff", edgecolors="#111111", linewidths=0.5)
        ax.set(title=short(scene), xticks=[], yticks=[])
        ax.spines[:].set_visible(False)
    return figure


def metrics(analysis: Analysis) -> Figure | None:
    frame = analysis.prediction.metrics
    if frame.empty:
        return None
    frame, modes = frame.loc[frame["family"] == ANY], analysis.panel.modes
    best = frame.groupby("metric")["spearman"].max()
    names = best.sort_values(ascending=False).index[:_MOST_ROWS]
    poolings = list(dict.fromkeys(frame["pooling"]))
    height = 1.2 + len(names) * (0.2 + 0.08 * len(poolings))
    figure, axes = panels(len(modes), 2, height, sharex=True)
    for ax, mode in zip(axes, modes, strict=True):
        for i, pooling in enumerate(poolings):
            rows = frame.loc[(frame["mode"] == mode) & (frame["pooling"] == pooling)]
            rows = rows.set_index("metric").reindex(names)
            found = (rows[f"spearman{end}"] for end in ("", "_low", "_high"))
            y = charts.row_places(len(names), i, len(poolings))
            charts.intervals(ax, y, found, colour(i), pooling)
        charts.name_rows(ax, names)
        ax.set(title=mode * (mode != ANY), xlabel="Spearman with the scores")
    return figure


def fits(analysis: Analysis) -> Figure | None:
    prediction = analysis.prediction
    shown = [(mode, lead) for lead in prediction.leads for mode in prediction.scores][:_MOST_PANELS]
    if not shown:
        return None
    figure, axes = panels(len(shown), 4, 2.6)
    for ax, (mode, measure) in zip(axes, shown, strict=True):
        x = prediction.values[measure]
        _by_family(ax, analysis, prediction.families, x, prediction.scores[mode])
        along = np.linspace(x.min(), x.max(), 100)
        ax.plot(along, prediction.mappings[mode, measure](along), color="#222222", linewidth=1)
        label = short("{} ({})".format(*measure), 32)
        ax.set(title=mode * (mode != ANY), xlabel=label, ylabel=analysis.panel.unit)
    return figure


def rates(analysis: Analysis) -> Figure | None:
    known, modes = on_curves(analysis.scores), analysis.panel.modes
    if not (scenes := list(dict.fromkeys(known["scene"]))[:_MOST_PANELS]):
        return None
    figure, axes = panels(len(scenes), 3, 2.8)
    for ax, scene in zip(axes, scenes, strict=True):
        own = known.loc[known["scene"] == scene].sort_values("bpp")
        for (family, curve, mode), rows in own.groupby(["family", "curve", "mode"]):  # pyright: ignore
            hue, bpp = _hues(analysis).get(family, "#555555"), rows["bpp"]
            kin = sorted(set(known.loc[known["family"] == family, "curve"]))
            line = "os^Dv<>P"[kin.index(curve) % 8] + ("-" if mode == modes[0] else "--")
            label = short(curve) + f", {mode}" * (len(modes) > 1)
            ax.vlines(bpp, rows["low"], rows["high"], color=hue, linewidth=0.8, alpha=0.6)
            ax.plot(bpp, rows["score"], line, color=hue, markersize=3, linewidth=1, label=label)
        ax.set(title=short(scene), xscale="log", xlabel="bits a pixel", ylabel=analysis.panel.unit)
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter("{x:g}" if own["bpp"].max() < 4 * own["bpp"].min() else "")
    return figure


FIGURES: dict[str, Callable[[Analysis], Figure | None]] = {
    draw.__name__: draw for draw in (scores, observers, labs, modes, looking, metrics, fits, rates)
}


def draw_figure(analysis: Analysis, name: str, kind: str = "svg") -> bytes | None:
    """One of FIGURES, as a file of this kind."""
    with charts.styled():
        if not (figure := FIGURES[name](analysis)):
            return None
        charts.add_legend(figure)
        if analysis.votes.simulated:
            figure.suptitle("SIMULATED OBSERVERS", color="#b3261e", weight="bold", size=10)
        figure.savefig(out := io.BytesIO(), format=kind, metadata={"Date": None})
    return out.getvalue()


def _hues(analysis: Analysis) -> dict[str, str]:
    families = sorted(set(analysis.panel.families[analysis.panel.tested].tolist()))
    return {family: colour(i) for i, family in enumerate(families)}


def _by_family(
    ax: Axes, analysis: Analysis, families: np.ndarray, x: np.ndarray, y: np.ndarray
) -> None:
    for family, hue in _hues(analysis).items():
        if (own := families == family).any():
            charts.points(ax, x[own], y[own], hue, family, alpha=0.8)


def _against(ax: Axes, analysis: Analysis, x: np.ndarray, y: np.ndarray, *names: str) -> None:
    """Two (S,) sets of scores, with the line on which they would be equal."""
    _by_family(ax, analysis, analysis.panel.families, x, y)
    limits = min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1])
    ax.plot(limits, limits, **GUIDE)
    across, up = (f"{short(name)}, {analysis.panel.unit}" for name in names)
    ax.set(xlabel=across, ylabel=up, xlim=limits, ylim=limits)
