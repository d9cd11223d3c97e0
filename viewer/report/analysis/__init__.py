"""What `analyse` leaves behind: CSV files, figures and one self-contained HTML page."""

from collections.abc import Sequence
from pathlib import Path

from ....core.errors import InputError
from ....core.files import write_bytes
from ....core.stats.analysis import Analysis
from ....core.tables import write_table
from ..folder import write_page
from .figures import FIGURES, draw_figure
from .page import analysis_page


def write_analysis(analysis: Analysis, folder: Path, inputs: Sequence[Path] = ()) -> Path:
    """Returns the report's path. A table that does not apply is written empty, so none is stale."""
    tables = {folder / f"{name}.csv": frame for name, frame in analysis.tables.items()}
    if clash := {path.resolve() for path in tables} & {path.resolve() for path in inputs}:
        raise InputError(clash.pop(), "is an input, and would be replaced. Choose another --out.")
    figures = {name: svg for name in FIGURES if (svg := draw_figure(analysis, name))}
    page = analysis_page(analysis, figures)
    for path, frame in tables.items():
        marked = frame.assign(simulated="yes" if analysis.votes.simulated else "no")
        write_table(path, list(marked.columns), marked.itertuples(index=False))
    for name in FIGURES:
        if name in figures:
            write_bytes(folder / f"figures/{name}.svg", figures[name])
        else:
            (folder / f"figures/{name}.svg").unlink(missing_ok=True)
    write_page(folder, page)
    return folder / "report.html"
