"""What `score` leaves behind: CSV files and one self-contained HTML page."""

from pathlib import Path

from ...core.files import write_bytes
from .page import report_page
from .results import Results
from .tables import write_pooled, write_views

__all__ = ["Results", "write_results"]


def write_results(results: Results, folder: Path) -> Path:
    """Returns the report's path."""
    page = report_page(results)  # first, since it can fail, and the three files belong together
    write_views(folder / "views.csv", results)
    write_pooled(folder / "pooled.csv", results)
    write_bytes(folder / "report.html", page.encode(errors="replace"))
    return folder / "report.html"
