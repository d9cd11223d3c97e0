"""Decodes the two forms that most light fields come in, about twice as fast as OpenCV.

Decoding is most of the time that quick metrics take, and libpng spends it in a slow zlib.
"""

import re
import struct
from typing import Any

import deflate
import numpy as np

from .files import MOST_SQUEEZED
from .jit import inline, kernel

_GAP = rb"(?:\s|#[^\n]*\n)+"
NETPBM = re.compile(rb"P([2356])" + (_GAP + rb"(\d+)") * 3 + rb"\s")  # kind, width, height, peak

_PNG = struct.Struct(">8s4x4sIIBBxxB4x")


def without_return(content: bytes) -> bytes:
    """A binary PPM or PGM whose header ends in CRLF, as its length shows, loses the CR."""
    if (header := NETPBM.match(content)) and content.startswith(b"\r\n", header.end() - 1):
        kind, width, height, peak = map(int, header.groups())
        samples = width * height * (3 if kind == 6 else 1)
        if len(content) - header.end() - 1 == samples * (1 + (peak > 255)):
            return content[: header.end() - 1] + content[header.end() :]
    return content


def decode(content: bytes) -> np.ndarray | None:
    """(H, W, 3) of a binary PPM, or of an RGB PNG with no interlacing or transparency.

    None for any other file. ValueError for one of these that is damaged.
    """
    if (header := NETPBM.match(content)) and header[1] == b"6":
        width, height, peak = map(int, header.groups()[1:])
        kind = np.dtype(">u2" if peak > 255 else "u1")
        if width * height * 3 * kind.itemsize > len(content):
            raise ValueError("cut short")
        samples = np.frombuffer(content, kind, width * height * 3, header.end())
        return samples.astype(kind.newbyteorder("=")).reshape(height, width, 3)
    if not content.startswith(b"\x89PNG") or len(content) < _PNG.size:
        return None
    _, _, width, height, bits, colours, interlaced = _PNG.unpack_from(content)
    parts, place = [], _PNG.size
    while (name := content[place + 4 : place + 8]) != b"IEND":
        if len(name) < 4:
            raise ValueError("cut short")
        if name == b"tRNS":
            return None
        end = place + 8 + int.from_bytes(content[place : place + 4])
        parts += [memoryview(content)[place + 8 : end]] * (name == b"IDAT")
        place = end + 4
    if colours != 2 or interlaced or bits not in (8, 16):
        return None
    step = 3 * bits // 8
    if not 0 < (size := height * (1 + width * step)) < MOST_SQUEEZED * len(content):
        raise ValueError("it claims more than it can hold")
    try:
        rows = np.frombuffer(deflate.zlib_decompress(b"".join(parts), size), np.uint8)
    except deflate.DeflateError as error:
        raise ValueError(error) from error
    rows = rows.reshape(height, 1 + width * step)
    if rows[:, 0].max() > 4:
        raise ValueError("unknown filter")
    out = np.empty((height, width * step), np.uint8)
    _unfilter(rows, step, out)
    return (out if bits == 8 else out.view(">u2").astype(np.uint16)).reshape(height, width, 3)


@kernel
def _unfilter(rows: np.ndarray, step: int, out: np.ndarray) -> None:
    """Each of the (H, 1 + N) rows starts with its filter. A pixel has `step` bytes, 3 or 6."""
    above = np.zeros(out.shape[1], np.uint8)
    for y in range(len(rows)):
        kind, line, own = rows[y, 0], rows[y, 1:], out[y]
        if kind == 0 or kind == 2:
            for x in range(len(own)):
                own[x] = line[x] + (above[x] if kind else 0)
        else:
            for first in range(0, step, 3):
                # Three bytes at a time, with their left neighbours kept in registers.
                a0 = a1 = a2 = c0 = c1 = c2 = 0
                for pixel in range(len(own) // step):
                    x = np.uint64(first + step * pixel)
                    x1, x2 = x + np.uint64(1), x + np.uint64(2)
                    b0, b1, b2 = np.int64(above[x]), np.int64(above[x1]), np.int64(above[x2])
                    a0 = (line[x] + _predicted(kind, a0, b0, c0)) & 255
                    a1 = (line[x1] + _predicted(kind, a1, b1, c1)) & 255
                    a2 = (line[x2] + _predicted(kind, a2, b2, c2)) & 255
                    own[x], own[x1], own[x2] = a0, a1, a2
                    c0, c1, c2 = b0, b1, b2
        above = own


@inline
def _predicted(kind: int, left: Any, above: Any, corner: Any) -> int:
    if kind == 1:
        return left
    if kind == 3:
        return (left + above) >> 1
    low, high, limit = min(left, above), max(left, above), 3 * corner - left - above
    inner = low if high <= limit else corner  # Paeth's choice, with no branch to mispredict
    return high if limit <= low else inner
