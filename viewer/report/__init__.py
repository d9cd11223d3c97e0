"""What `score` leaves behind: CSV files and a self-contained HTML page for each scene."""

from collections.abc import Iterable
from pathlib import Path

from ...core.files import file_stem, write_bytes
from ...core.tables import write_table
from . import tables
from .page import report_page
from .results import Results
from .templates import render_page

__all__ = ["Results", "write_results"]


def write_results(scenes: Iterable[Results], folder: Path) -> Path:
    """Returns the report's path. All are made before any is written, so they belong together."""
    views, pooled, pages = [], [], {}
    for results in scenes:
        views += tables.view_rows(results)
        pooled += tables.pooled_rows(results)
        pages[results.scene] = report_page(results)
    files = {"report.html": next(iter(pages.values()))}
    if len(pages) > 1:
        links = {name: f"scenes/{i}-{file_stem(name)}.html" for i, name in enumerate(pages, 1)}
        files = {links[name]: page for name, page in pages.items()}
        files["report.html"] = render_page("scenes.html", links=links)
    write_table(folder / "views.csv", tables.VIEWS, views)
    write_table(folder / "pooled.csv", tables.POOLED, pooled)
    for name, page in files.items():
        write_bytes(folder / name, page.encode(errors="replace"))
    return folder / "report.html"
