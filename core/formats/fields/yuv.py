"""Raw planar YUV. Its size and format come from scene.toml, its name or its reference."""

import math
import re

import numpy as np

from ...camera import MAX_SIDE
from ...errors import InputError
from ...views import Views
from ..settings import UnknownError
from ..source import Source, parsing
from .grid import check_views
from .planes import BLOCKS, Size, pictures_of, split_planes
from .running import from_frames

_FORMAT = re.compile(r"(?<![\dx])(420|422|444|400)(?![\dx])(?:p(8|10|12|14|16)?(?!\d))?", re.I)
_GREY = re.compile(r"(?<![a-z])gray(10|12|16)?(le)?$", re.I)
_BITS = re.compile(r"(?<!\d)(8|10|12|14|16)_?b(?:its?|pp)?(?![a-z])", re.I)
_STEPS = {"420": (2, 2), "422": (2, 1), "444": (1, 1)}  # of the chroma, across and down
_PSEUDO_VIDEO = "yuv444p10le"


def read(source: Source) -> Views | None:
    if source.suffix != ".yuv":
        return None
    path, length = source.path, source.path.stat().st_size
    stored, name = _described(source, length)
    shapes, bits = _frame(source, stored, name)
    kind, area = np.dtype("<u2" if bits > 8 else "u1"), sum(map(math.prod, shapes))
    bits = min(bits, source.settings.bits or bits)
    count, rest = divmod(length, area * kind.itemsize)
    if rest or not count:
        cause = "is not a whole number of {}x{} frames of {}; it may be cut short.".format(
            *stored, name
        )
        raise UnknownError(path, cause, size="{}x{}".format(*stored), pixel_format=name)
    check_views(source, count)

    def planes(index: int) -> list[np.ndarray]:
        with parsing(path):
            samples = np.fromfile(path, kind, area, offset=index * area * kind.itemsize)
            found = split_planes(samples, shapes)
        if samples.max() >> bits:
            raise InputError(path, f"has samples beyond {bits} bits. Check its pixel_format.")
        return found

    # Grey lies half-way up the chroma planes, so these show how many bits are in use.
    top = max((int(plane.max()) for plane in planes(count // 2)[1:]), default=0)
    if 0 < top < 2 ** (bits - 2) and bits > 8:
        used = max(8, top.bit_length())
        raise UnknownError(path, f"is of {bits} bits, but seems to hold {used}.", bits=used)
    frames = [(f"frame_{i:03d}" if count > 1 else path.stem, [path]) for i in range(count)]
    return from_frames(
        source, *pictures_of(source, planes, frames, stored, 2**bits - 1, recipe=name)
    )


def _described(source: Source, length: int) -> tuple[Size, str]:
    settings, stem = source.settings, source.path.stem
    sizes = [(int(a), int(b)) for a, b in re.findall(r"(\d{2,5})x(\d{2,5})", stem, re.I)]
    size = settings.size or max(
        (s for s in sizes if 31 < max(s) <= MAX_SIDE and min(s)), default=None
    )
    name = settings.pixel_format or _format_in(stem)
    if not (size and name) and isinstance(like := source.like, Views):
        # A codec's output is as long as its reference, at that size or padded.
        own = like.pictures[0].size
        padded = [tuple(side + -side % unit for side in own) for unit in BLOCKS]
        count, tried = (
            len(source.field or like),
            name or _format_in(like.path.stem) or _PSEUDO_VIDEO,
        )
        for width, height in [size] if size else padded:
            shapes, bits = _frame(source, (width, height), tried)
            if count * sum(map(math.prod, shapes)) * (1 + (bits > 8)) == length:
                return (width, height), tried
    if not (size and name):
        missing = {"size": "632x440"} if not size else {}
        missing |= {} if name else {"pixel_format": _PSEUDO_VIDEO}
        cause = f"is raw YUV, and its name does not give its {' and '.join(missing)}."
        raise UnknownError(source.path, cause, **missing)
    return size, name


def _format_in(name: str) -> str | None:
    """In FFmpeg's words."""
    depth = _BITS.search(name)
    if planar := max(_FORMAT.finditer(name), key=lambda found: len(found[0]), default=None):
        kind, bits = "gray" if planar[1] == "400" else f"yuv{planar[1]}p", planar[2]
    elif grey := _GREY.search(name):
        kind, bits = "gray", grey[1]
    else:
        return None
    bits = bits or (depth[1] if depth else "8")
    return kind if bits == "8" else f"{kind}{bits}le"


def _frame(source: Source, size: Size, name: str) -> tuple[list[tuple[int, int]], int]:
    """Its planes' shapes, and its bits."""
    if not (known := re.fullmatch(r"(?:gray|yuv(420|422|444)p)(?:(9|1[0-6])(?:le)?)?", name)):
        cause = f"has the pixel format {name}, which is not planar little-endian YUV or gray."
        raise UnknownError(source.path, cause, pixel_format=_PSEUDO_VIDEO)
    (width, height), (across, down) = size, _STEPS.get(known[1], (1, 1))
    chroma = [(-(-height // down), -(-width // across))] * (2 if known[1] else 0)
    return [(height, width), *chroma], int(known[2] or 8)
