"""What JPEG Pleno's decoder writes: folders 0, 1 and 2 of PGX planes, in full-range YCbCr."""

import re
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...files import read_bytes
from ...views import Views
from ..source import Source, parsing
from .grid import light_field, table_of
from .named import complete_table, places_of
from .planes import pictures_of

_HEADER = re.compile(rb"PG\s+(ML|LM)\s*([+-]?)\s*(\d{1,2})\s+(\d{1,5})\s+(\d{1,5})[ \t]*\r?\n")


def read_plane(path: Path) -> tuple[np.ndarray, int]:
    """(H, W) uint16 and its peak. Signed samples are raised by half the range."""
    content = read_bytes(path)
    if not (header := _HEADER.match(content)) or not 0 < (bits := int(header[3])) <= 16:
        raise InputError(path, "is not a PGX file of up to 16 bits. Decode it again.")
    width, height, signed = int(header[4]), int(header[5]), header[2] == b"-"
    kind = f"{'>' if header[1] == b'ML' else '<'}{'i' if signed else 'u'}{1 + (bits > 8)}"
    with parsing(path):
        samples = np.frombuffer(content, kind, width * height, header.end()).reshape(height, width)
    return (samples + np.int32(signed << bits - 1)).astype(np.uint16), 2**bits - 1


def read(source: Source) -> Views | None:
    folder = source.path
    if source.suffix == ".pgx":
        plane, peak = read_plane(folder)
        frames = [(folder.stem, [folder])]
        size = plane.shape[::-1]
        pictures, _ = pictures_of(source, lambda _: [plane], frames, size, peak, "bt709", True)
        return Views(folder, pictures)
    files = sorted((folder / "0").glob("[!.]*.[pP][gG][xX]")) if folder.is_dir() else []
    if not (found := places_of(folder / "0", files)):
        return None
    layout, table = found[0], complete_table(folder / "0", found[1])
    channels = "012" if (folder / "1").is_dir() else "0"
    frames = [(file.stem, [folder / c / file.name for c in channels]) for file in table.flat]
    if missing := [file for _, own in frames for file in own if not file.is_file()]:
        raise InputError(missing[0], "is missing. Decode the light field again.")
    first, peak = read_plane(frames[len(frames) // 2][1][0])

    def planes(index: int) -> list[np.ndarray]:
        read = {file: read_plane(file) for file in frames[index][1]}
        for i, (file, (plane, own)) in enumerate(read.items()):
            if own != peak or (plane.shape != first.shape and (not i or plane.size > first.size)):
                raise InputError(
                    file, "differs from the other planes in size or depth. Decode it again."
                )
            if plane.max() > peak:
                raise InputError(file, "has samples beyond its bit depth. Decode it again.")
        return [plane for plane, _ in read.values()]

    pictures, notes = pictures_of(source, planes, frames, first.shape[::-1], peak, full=True)
    return light_field(source, table_of(pictures, table.shape), layout, notes)
