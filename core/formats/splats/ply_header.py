"""The PLY container: a header of elements and their properties, then text or binary rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from .building import check_count

_TYPES = {
    name: code
    for code, names in {
        "i1": "char int8",
        "u1": "uchar uint8",
        "i2": "short int16",
        "u2": "ushort uint16",
        "i4": "int int32",
        "u4": "uint uint32",
        "f2": "half float16",
        "f4": "float float32",
        "f8": "double float64",
    }.items()
    for name in names.split()
}
_BYTE_ORDERS = {"binary_little_endian": "<", "binary_big_endian": ">", "ascii": "="}
_HEADER_LIMIT = 1 << 20  # bytes


class Element(NamedTuple):
    count: int  # pyright: ignore[reportIncompatibleMethodOverride]
    record: np.dtype
    start: int  # bytes or, in a text file, lines after the header

    @property
    def names(self) -> tuple[str, ...]:
        return self.record.names or ()


@dataclass(frozen=True)
class PlyFile:
    path: Path
    header: str
    size: int  # of the header, bytes
    is_text: bool
    elements: dict[str, Element]  # as far as the first that has a list

    def element(self, name: str) -> Element:
        """Refused if it claims more rows than the file can hold."""
        if not (found := self.elements.get(name)) or not found.names:
            message = f"has no {name} element of plain numbers, so it is not a splat file."
            raise InputError(self.path, f"{message} Open the trainer's output, not a mesh.")
        room = self.path.stat().st_size - self.size
        held = (
            (room + 1) // (2 * len(found.names))
            if self.is_text
            else (room - found.start) // found.record.itemsize
        )
        check_count(self.path, found.count, held)
        return found

    def rows(self, element: Element, first: int = 0, end: int | None = None) -> np.ndarray:
        """Of a binary file."""
        offset = self.size + element.start + first * element.record.itemsize
        return np.fromfile(self.path, element.record, (end or element.count) - first, offset=offset)

    def lines(self, element: Element, step: int) -> Iterator[tuple[int, np.ndarray]]:
        """Of a text file: each first row's number, and (rows, properties) float32."""
        with self.path.open("rb") as file:
            file.seek(self.size)
            lines = islice(filter(bytes.strip, file), element.start, None)
            for first in range(0, element.count, step):
                some = list(islice(lines, wanted := min(step, element.count - first)))
                if len(some) < wanted:
                    check_count(self.path, element.count, first + len(some))
                table = np.loadtxt(some, np.float32, comments=None, ndmin=2, encoding="latin-1")
                yield first, table.reshape(wanted, len(element.names))


def open_ply(path: Path) -> PlyFile:
    with path.open("rb") as file:
        head = file.read(_HEADER_LIMIT)
    end = re.search(rb"^end_header[ \t]*\r?\n", head, re.M)
    if not head.removeprefix(b"\xef\xbb\xbf").startswith(b"ply") or not end:
        raise InputError(path, "has no complete PLY header. Copy or export it again.")
    header = head[: end.start()].decode("latin-1")
    preamble, *parts = re.split(r"^element\s+", header, flags=re.M)
    encoding = re.findall(r"^format\s+(\S+)", preamble, re.M)[0]
    order, elements, start = _BYTE_ORDERS[encoding], {}, 0
    for part in parts:
        name, count = part.split()[:2]
        properties = re.findall(r"^property\s+(\S+)\s+(\S+)", part, re.M)
        if any(kind == "list" for kind, _ in properties):
            break
        record = np.dtype([(name, order + _TYPES[kind]) for kind, name in properties])
        elements[name] = Element(max(0, int(count)), record, start)
        start += elements[name].count * (1 if encoding == "ascii" else record.itemsize)
    return PlyFile(path, header, end.end(), encoding == "ascii", elements)
