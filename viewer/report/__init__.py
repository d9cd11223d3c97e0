"""What `score` leaves behind: CSV files and one self-contained HTML page."""

from pathlib import Path

from ...core.files import write_bytes
from .page import report_page
from .results import Results
from .tables import pooled_csv, views_csv

__all__ = ["Results", "write_results"]


def write_results(results: Results, folder: Path) -> Path:
    """Returns the report's path. All are made before any is written, so they belong together."""
    files = {
        "views.csv": views_csv(results),
        "pooled.csv": pooled_csv(results),
        "report.html": report_page(results),
    }
    for name, text in files.items():
        write_bytes(folder / name, text.encode(errors="replace"))
    return folder / "report.html"
