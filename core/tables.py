"""CSV files: read as spreadsheets save them, and written so that text stays text."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from .errors import InputError
from .files import read_text, replacing

_FORMULA = ("=", "+", "-", "@")
_TITLE_ROWS = 20  # that may stand above the header
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.I)


class Row(NamedTuple):
    path: Path
    line: int
    cells: dict[str, str]  # by lower-case column name

    def mistake(self, message: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}", message)

    def text(self, column: str) -> str:
        if not (text := self.cells.get(column)):
            raise self.mistake(f"{column} is empty. Fill it in, or remove the row.")
        return text

    def name(self, column: str) -> str:
        """With accents in one form, so that names that look the same are."""
        return unicodedata.normalize("NFC", self.text(column))

    def file(self, column: str) -> Path:
        """Relative to the table, with either kind of slash."""
        return self.path.parent / self.text(column).replace("\\", "/")

    def has_number(self, column: str) -> bool:
        return bool(_NUMBER.fullmatch(_plain(self.cells[column])))

    def number(self, column: str) -> float | None:
        """None for an empty cell. A comma is a decimal mark: no column here runs to thousands."""
        if not (text := self.cells.get(column)):
            return None
        if not (self.has_number(column) and math.isfinite(value := float(_plain(text)))):
            raise self.mistake(f"{column} is {text!r}, which is not a number. Correct it.")
        return value


def _plain(number: str) -> str:
    return number.replace("−", "-").replace(",", ".")


def read_table(path: Path, *forms: Sequence[str]) -> Iterator[Row]:
    """The rows below the first one that names the columns of a form, without the empty ones."""
    text = read_text(path)
    for separator in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True
        )
        try:
            for _, cells in zip(range(_TITLE_ROWS), reader, strict=False):
                header = [cell.strip().lower() for cell in cells]
                if any(set(form) <= set(header) for form in forms):
                    yield from _rows(path, reader, header)
                    return
        except csv.Error as error:
            raise InputError(path, f"is not a CSV file ({error}). Save it as CSV.") from error
    wanted = "; or ".join(", ".join(form) for form in forms)
    raise InputError(path, f"has no header row with the columns {wanted}. Add one.")


def _rows(path: Path, reader: Any, header: list[str]) -> Iterator[Row]:
    if twice := next((name for name in header if name and header.count(name) > 1), None):
        raise InputError(path, f"has two columns named {twice}. Remove one.")
    for raw in reader:
        cells = [_unguarded(cell.strip()) for cell in raw]
        row = Row(
            path, reader.line_num, dict(zip(header, cells + [""] * len(header), strict=False))
        )
        if any(cells[len(header) :]):
            raise row.mistake("has more cells than the header. Quote text that holds a separator.")
        if any(cells) and [cell.lower() for cell in cells] != header:
            yield row


def _unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA) else text


def cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.10g}"
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA):
        return f"'{value}"  # or a spreadsheet would run the name as a formula
    return value


@contextmanager
def writing_table(path: Path, header: Sequence[str]) -> Iterator[Any]:
    """A csv writer, whose rows must have passed through `cell`."""
    with (
        replacing(path) as scratch,
        scratch.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(cell, header))
        yield writer


def write_table(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with writing_table(path, header) as writer:
        writer.writerows(map(cell, row) for row in rows)
