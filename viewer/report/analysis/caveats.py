"""What a reader must know before using an analysis's numbers."""

from collections.abc import Iterator

from ....core.stats.analysis import Analysis
from ....core.stats.votes import MODES
from ...style import count

_ENOUGH = 15  # observers


def caveats(analysis: Analysis) -> Iterator[str]:
    panel, observers = analysis.panel, analysis.observers
    yield from analysis.notes
    if rejected := (~analysis.kept).sum():
        everyone = count(len(analysis.kept), "observer")
        yield f"Screening rejected {rejected} of {everyone}. --screen none keeps them all."
    for mode in panel.modes:
        where = f" in {mode} mode" * (len(panel.modes) > 1)
        if (kept := int((analysis.kept & panel.took(mode)).sum())) < _ENOUGH:
            yield f"Scores{where} rest on only {count(kept, 'observer')}; use {_ENOUGH} or more."
        if scenes := panel.unanchored(mode):
            yield (
                f"Scenes with no reference{where}: {len(scenes)}, such as {scenes[0]}. Their mean "
                "score is 0, so their scores do not compare across scenes. --reference names one."
            )
    if panel.implied and not analysis.votes.method:
        yield "Some ratings are negative, so all are taken as against a reference that stands at 0."
    if analysis.has_both_modes:
        passive, interactive = (set(panel.labs[analysis.kept & panel.took(m)]) for m in MODES)
        if not passive & interactive:
            yield "No lab did both modes, so a gap between labs would look like one between modes."
    notes = analysis.scores["note"].value_counts().items()
    repeats = analysis.votes.ratings.duplicated(["observer", "mode", "scene", "stimulus"])
    yield from (
        f"{count(n, 'score is', 'scores are')} marked “{note}”." for note, n in notes if note
    )
    for name in analysis.rules:
        if untested := int(observers[name].isna().to_numpy().sum()):
            who = count(untested, "observer")
            yield f"The {name} rule did not test {who}, for lack of votes or of other observers."
    counts = {"Repeated ratings, which are averaged within their observer": repeats.sum()}
    faulty = observers["trials_with_dropped_frames"].sum()
    counts["Trials with dropped frames, whose votes are included"] = faulty
    if analysis.metric_values.pooled:
        lost = panel.tested.sum() - len(analysis.prediction.used)
        counts["Stimuli left out of the metrics' evaluation, for lack of a value or a score"] = lost
    yield from (f"{what}: {n}." for what, n in counts.items() if n)
