"""The report's methods paragraph, from what was really done."""

from importlib import metadata

from ....core.stats.analysis import Analysis
from ....core.stats.mapping import LEAST_FOR_LOGISTIC
from ....core.stats.reliability import SPLITS
from ...style import count

_RULES = {
    "spearman": "their ratings' Spearman correlation with the other observers' mean was below {:g}",
    "likelihood": "the mean log-likelihood of their pairs, on the other observers' scale and "
    "standardised against those observers, was below {:g}",
    "bt500": "more than {:.0%} of their ratings were outliers, on both sides, by the rule of "
    "ITU-R BT.500 (skipping unanimous stimuli)",
}


def summary(analysis: Analysis) -> str:
    panel, votes = analysis.panel, analysis.votes
    who = count(len(panel.observers), "simulated observer" if votes.simulated else "observer")
    labs = f" in {count(n, 'lab')}" if (n := len(set(panel.labs))) > 1 else ""
    given = {"rating": len(votes.ratings), "paired comparison": len(votes.pairs)}
    what = " and ".join(count(number, noun) for noun, number in given.items() if number)
    stimuli = count(int(panel.tested.sum()), "stimulus", "stimuli")
    modes = f", under {' and '.join(panel.modes)} viewing" * analysis.has_both_modes
    return f"{who}{labs} gave {what} of {stimuli} in {count(len(panel.spans), 'scene')}{modes}."


def methods(analysis: Analysis) -> str:
    panel, tables, text = analysis.panel, analysis.tables, [summary(analysis)]
    if tested := [name for name in analysis.rules if bool(analysis.observers[name].notna().any())]:
        causes = ", or if ".join(_RULES[name].format(analysis.rules[name]) for name in tested)
        text.append(f"Observers were rejected if {causes}; this removed {(~analysis.kept).sum()}.")
    else:
        text.append("Observers were not screened.")

    if panel.kind == "hybrid":
        text.append(
            "After Mahmoudpour et al. (arXiv 2607.03494), ratings became pairs within each "
            "observer and scene: the higher rating won a vote, equal ratings gave half a vote "
            "each, and a direct comparison replaced such a tie."
        )
    if panel.implied:
        text.append("An unrated reference entered with the rating 0.")
    if panel.kind == "ratings":
        text.append("Scores are mean opinion scores.")
    else:
        prior = "with the distance prior of Perez-Ortiz and Mantiuk (arXiv 1712.03686)"
        anchor = "the reference at 0"
        if unanchored := set().union(*map(panel.unanchored, panel.modes)):
            some = len(unanchored) < len(panel.spans)
            anchor = f"{anchor} or, without one, the mean" if some else "the mean at 0"
        text.append(
            "Each scene was scaled under Thurstone's Case V by maximum likelihood "
            f"{prior if panel.prior else 'with no prior'}, "
            f"in JOD (1 JOD is 75% preference), with {anchor}."
        )
    text.append(
        f"95% intervals are Student's, with standard errors from {analysis.resamples:,} resamples "
        f"of whole observers{' within labs' * (len(set(panel.labs)) > 1)} (seed {analysis.seed})."
    )
    if bool(tables["halves"]["split_half"].notna().any()):
        text.append(f"Ceilings on agreement come from {SPLITS} random splits of the observers.")
    if not analysis.modes.empty:
        paired = int((analysis.kept & panel.took("passive") & panel.took("interactive")).sum())
        text.append(
            f"Each mode was scaled alone, and the {count(paired, 'observer')} who did both were "
            "resampled with both. A family's shift is the mean over its stimuli; the shifts' "
            "intervals hold jointly (Bonferroni), and pairs that change places were selected at a "
            "false discovery rate of 5%."
        )
    if analysis.prediction.values:
        used = len(analysis.prediction.used)
        text.append(
            f"Metrics were judged on {used} stimuli, Pearson's correlation and RMSE after "
            + (
                "a four-parameter logistic. Their intervals and Holm-corrected tests resample the "
                "stimuli, with that mapping fixed."
                if used >= LEAST_FOR_LOGISTIC
                else "a straight line, as there were too few for a logistic, intervals or tests."
            )
        )
    if not tables["bd_rates"].empty:
        text.append("BD-rates use piecewise cubic Hermite curves of log rate over the score.")
    text.append(f"The analysis used Plenoscope {metadata.version('plenoscope')}.")
    return " ".join(text)
