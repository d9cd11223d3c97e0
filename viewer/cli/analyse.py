"""`plenoscope analyse`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .common import tell
from .study import Simulated


def analyse(
    sources: Annotated[list[Path], Argument(metavar="STUDY.toml | VOTES.csv...")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the tables and the report go.")],
    simulated: Simulated = False,
    stimuli: Annotated[
        Path | None, Option(metavar="F.csv", help="Each stimulus's family and bpp.")
    ] = None,
    metrics: Annotated[
        list[Path] | None, Option(metavar="pooled.csv", help="Metric values; may be repeated.")
    ] = None,
    reference: Annotated[
        str | None, Option(metavar="NAME", help="The stimulus that scores 0 JOD.")
    ] = None,
    screen: Annotated[
        str | None, Option(metavar="RULE|none", help="spearman, likelihood, bt500 or hybrid.")
    ] = None,
    no_prior: Annotated[
        bool, Option("--no-prior", help="Scale pairs by maximum likelihood alone.")
    ] = False,
    resamples: Annotated[
        int, Option(metavar="N", min=100, max=20_000, help="For the intervals.")
    ] = 1000,
    seed: Annotated[int, Option(metavar="N", min=0, help="Of the resampling.")] = 0,
) -> None:
    """Turn votes into scores, compare the modes, and find which metric predicts people."""
    from ...core.errors import PlenoscopeError
    from ...core.files import check_writable
    from ...core.stats.analysis import Analysis
    from ...core.stats.vote_tables import add_stimuli, read_votes
    from ..report.analysis import write_analysis
    from ..report.analysis.caveats import caveats
    from ..report.analysis.methods import summary

    check_writable(out)
    if not any(path.suffix.lower() == ".toml" for path in sources):
        votes = read_votes(sources)
        votes.simulated |= simulated
    elif len(sources) == 1:
        from ...core.stats.study_votes import read_study

        votes = read_study(sources[0], simulated)
    else:
        raise PlenoscopeError("Give either one study file, or tables of votes.")
    if stimuli:
        add_stimuli(votes, stimuli)
    analysis = Analysis(votes, metrics or (), reference, screen, not no_prior, resamples, seed)
    report = write_analysis(analysis, out, [*sources, *(metrics or ()), *filter(None, [stimuli])])
    tell(caveats(analysis))
    print(summary(analysis), f"Screening kept {analysis.kept.sum()}.")
    print(*filter(None, [analysis.finding, f"Report: {report}"]), sep="\n")
