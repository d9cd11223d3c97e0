"""Every command calls its page report.html, and several may be given one folder."""

import re
from contextlib import suppress
from pathlib import Path

from ...core.files import write_bytes

_MAKER = re.compile(rb'<meta name="generator" content="plenoscope (\w+)">')
_HEAD = 1000  # bytes, within which a page names its command


def write_page(folder: Path, page: str) -> list[str]:
    """Returns the lines to print. Another command's page is kept, as report-COMMAND.html."""
    path, content, lines = folder / "report.html", page.encode(errors="replace"), []
    with suppress(OSError):  # there is none, or writing will fail and say why
        with path.open("rb") as file:
            maker = _maker(file.read(_HEAD))
        if maker != _maker(content):
            kept = path.replace(path.with_stem(f"report-{maker}"))
            lines.append(f"The report that was there: {kept}")
    write_bytes(path, content)
    return [*lines, f"Report: {path}"]


def _maker(page: bytes) -> str:
    return found[1].decode() if (found := _MAKER.search(page, 0, _HEAD)) else "earlier"
