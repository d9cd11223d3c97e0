"""What `score` leaves behind: CSV files and a self-contained HTML page for each scene."""

from collections.abc import Sequence
from pathlib import Path

from ...core.files import file_stem, write_bytes
from ...core.tables import write_table
from . import tables
from .page import report_page
from .results import Results
from .templates import render_page

__all__ = ["Report", "Results"]


class Report:
    """Gathers the scenes one by one, so that only one is open at a time."""

    def __init__(self) -> None:
        self.failures: list[str] = []
        self._views: list[tables.Row] = []
        self._pooled: list[tables.Row] = []
        self._pages: dict[str, str] = {}

    def add(self, results: Results, failures: Sequence[str] = ()) -> None:
        """`failures` are shown on its page beside its own."""
        self._views += tables.view_rows(results)
        self._pooled += tables.pooled_rows(results)
        self._pages[results.scene] = report_page(results, [*failures, *results.failures()])

    def add_absent(self, scene: str, stimulus: str, metric: str, pooling: str, cause: str) -> None:
        self._pooled.append(tables.absent_row(scene, stimulus, metric, pooling, cause))

    def write(self, folder: Path, several: bool = False) -> Path:
        """Returns the report's path. All is made before any is written, so it belongs together."""
        files = {"report.html": next(iter(self._pages.values()))}
        if several:
            names = enumerate(self._pages, 1)
            links = {name: f"scenes/{i}-{file_stem(name)}.html" for i, name in names}
            files = {links[name]: page for name, page in self._pages.items()}
            files["report.html"] = render_page("scenes.html", links=links, failures=self.failures)
        write_table(folder / "views.csv", tables.VIEWS, self._views)
        write_table(folder / "pooled.csv", tables.POOLED, self._pooled)
        for name, page in files.items():
            write_bytes(folder / name, page.encode(errors="replace"))
        return folder / "report.html"
