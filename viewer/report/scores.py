"""What `score` leaves behind: CSV files, figures and a self-contained page for each scene."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...core.files import file_stem, write_bytes
from ...core.metrics import METRICS
from ...core.tables import write_table
from . import tables
from .folder import write_page
from .page import report_page
from .pictures import data_address
from .results import Results
from .templates import render_page

_RATES = "rates"  # the folder of the figures


class Report:
    """Gathers the scenes one by one, so that only one is open at a time.

    With `several`, each has a page of its own, and report.html gives an overview.
    """

    def __init__(self, several: bool) -> None:
        self.failures: list[str] = []
        self._several = several
        self._views: list[tables.Row] = []
        self._pooled: list[tables.Row] = []
        self._bd_rates: list[tables.Row] = []
        self._figures: dict[str, bytes] = {}  # by path in the folder
        self._pages: dict[str, str] = {}  # likewise; a lone scene's has none
        self._overviews: list[str] = []

    def add(self, results: Results, failures: Sequence[str] = ()) -> None:
        """`failures` are shown on its page beside its own."""
        self._views += tables.view_rows(results)
        self._pooled += tables.pooled_rows(results)
        stem = f"{len(self._pages) + 1}-{file_stem(results.scene)}"
        link = f"scenes/{stem}.html" if self._several else ""
        figures = self._add_figures(results, f"{stem}-" * self._several)
        self._pages[link] = report_page(results, figures, [*failures, *results.failures()])
        if self._several:
            page = render_page("overview.html", results=results, figures=figures, link=link)
            self._overviews.append(page)

    def add_absent(self, scene: str, stimulus: str, metric: str, pooling: str, cause: str) -> None:
        self._pooled.append(tables.absent_row(scene, stimulus, metric, pooling, cause))

    def write(self, folder: Path) -> list[str]:
        """Returns the lines to print. All is made before any is written, so it belongs together."""
        front = self._pages.get("") or render_page(
            "scenes.html", overviews=self._overviews, failures=self.failures
        )
        write_table(folder / "views.csv", tables.VIEWS, self._views)
        write_table(folder / "pooled.csv", tables.POOLED, self._pooled)
        _remove_rates(folder / _RATES)
        if self._figures:
            write_table(folder / _RATES / "bd_rates.csv", tables.BD_RATES, self._bd_rates)
        for name, figure in self._figures.items():
            write_bytes(folder / name, figure)
        for name, page in self._pages.items() if self._several else ():
            write_bytes(folder / name, page.encode(errors="replace"))
        lines = [f"Rate against quality: {folder / _RATES}"] * bool(self._figures)
        return lines + write_page(folder, front)

    def _add_figures(self, results: Results, prefix: str) -> list[dict[str, object]]:
        """Gives what the pages show of each."""
        if not results.has_rates:
            return []
        from .rates import charts  # Matplotlib, pandas and SciPy take a second to import

        shown = []
        for chart in charts(results):
            name, files = f"{_RATES}/{prefix}{file_stem(chart.metric.name)}", chart.files()
            self._figures |= {name + ending: content for ending, content in files.items()}
            what, gaps = (results.scene, chart.metric.name, str(chart.pooling)), [*chart.bd_rates()]
            self._bd_rates += [(*what, *gap, *tables.option_cells(results)) for gap in gaps]
            source = data_address(files[".png"], ".png")
            shown.append({"file": f"{name}.pdf", "source": source, "bd_rates": gaps})
        return shown


def _remove_rates(folder: Path) -> None:
    """An earlier run's would pass for this one's. Files of other names are the user's."""
    for path in folder.glob("*.*"):
        metrics = "|".join(re.escape(file_stem(name)) for name in METRICS)
        if re.fullmatch(rf"bd_rates\.csv|(\d+-.*-)?({metrics})\.(pdf|png)", path.name):
            path.unlink()
