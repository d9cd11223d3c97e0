"""Niantic's SPZ: versions 2 and 3 are one gzip stream, and 4 has a zstd stream for each array.

The axes stay as they are stored. The format says that y is up, but common writers keep a PLY's.
"""

import gzip
import struct
from compression import zstd
from pathlib import Path
from typing import IO, Any

import numpy as np

from ...errors import InputError
from ...files import MOST_SQUEEZED
from ...splats import Splats
from .building import bit_fields, build, check_count, exp, with_largest

_HEADER = struct.Struct("<4sIIBBBB")


def read(path: Path) -> Splats:
    with path.open("rb") as raw:
        file: Any = gzip.open(raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw  # noqa: SIM115
        magic, version, count, degree, fraction, flags, _ = _HEADER.unpack(file.read(_HEADER.size))
        if magic != b"NGSP" or version not in (2, 3, 4) or degree > 4:
            message = (
                "is not an SPZ file of version 2, 3 or 4. Export it again, or convert it to PLY."
            )
            raise InputError(path, message)
        widths = [9, 1, 3, 3, 3 if version == 2 else 4, 3 * ((degree + 1) ** 2 - 1)]  # bytes
        check_count(path, count, MOST_SQUEEZED * path.stat().st_size // sum(widths))
        sizes = [count * width for width in widths]
        parts = _streams(file, sizes) if version == 4 else [_exactly(file, size) for size in sizes]
        if file is not raw:
            file.read(1 << 20)  # to its end, where gzip checks its sum
    places, alphas, colours, logs, turns, higher = (
        np.frombuffer(part, np.uint8).reshape(count, width)
        for part, width in zip(parts, widths, strict=True)
    )
    low, middle, high = places.reshape(count, 3, 3).transpose(2, 0, 1)
    fixed = high.view(np.int8) * np.int32(65536) + middle * np.int32(256) + low
    kept = min(higher.shape[1] // 3, 15)
    sh = np.empty((count, kept + 1, 3), np.float32)
    sh[:, 0] = (colours / np.float32(255) - 0.5) / 0.15
    np.divide(higher[:, : 3 * kept].reshape(count, kept, 3), np.float32(128), out=sh[:, 1:])
    sh[:, 1:] -= 1
    scales, opacities = exp(logs / np.float32(16) - 10), alphas[:, 0] / np.float32(255)
    arrays = [fixed * 0.5**fraction, scales, np.roll(_xyzw(turns), 1, axis=1), opacities, sh]
    notes = ["its harmonics of degree 4 were left out"] * (degree == 4)
    return build(path, arrays, notes, antialiased=bool(flags & 1))


def _xyzw(turns: np.ndarray) -> np.ndarray:
    if turns.shape[1] == 3:
        return with_largest(turns / np.float32(127.5) - 1, np.full(len(turns), 3))
    fields = bit_fields(turns.view("<u4")[:, 0], (2, 1, 9, 1, 9, 1, 9))
    three = fields[:, 2::2].astype(np.float32) * np.float32(0.5**0.5 / 511)
    return with_largest(np.where(fields[:, 1::2], -three, three), fields[:, 0])


def _streams(file: IO[bytes], sizes: list[int]) -> list[bytes]:
    file.seek(struct.unpack("<I", file.read(4))[0])
    lengths = [struct.unpack("<QQ", file.read(16))[0] if size else 0 for size in sizes]
    start, parts = file.tell(), []
    for size, length in zip(sizes, lengths, strict=True):
        file.seek(start)
        try:
            with zstd.open(file) as stream:
                parts.append(_exactly(stream, size))
        except zstd.ZstdError as error:
            raise ValueError(error) from error
        start += length
    return parts


def _exactly(file: Any, size: int) -> bytes:
    if len(content := file.read(size)) < size:
        raise EOFError("it ends too soon")
    return content
