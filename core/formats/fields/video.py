"""Coded video, through PyAV."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...camera import MAX_SIDE
from ...errors import InputError
from ...image import Image
from ...views import Picture, Views
from ..depth import at_true_depth
from ..source import Source
from .grid import check_views
from .planes import cropped_size, pictures_of, split_planes
from .running import from_frames
from .spool import Spool

SUFFIXES = {
    *(".mp4", ".mkv", ".mov", ".webm", ".avi", ".y4m", ".ivf"),
    *(".h264", ".264", ".hevc", ".h265", ".265", ".vvc", ".266"),
}

_PLANAR = re.compile(r"(yuv[ja]?4[024][024]p|gray|gbra?p)(\d+le)?")
_MATRICES = {1: "bt709", 5: "bt601", 6: "bt601"}  # by their numbers in H.273


def planes_of(frame: Any) -> list[np.ndarray]:
    """A planar PyAV frame's (h, w) planes, without any alpha, on its own memory."""
    kind = "<u2" if frame.format.components[0].bits > 8 else "u1"
    return [
        np.frombuffer(memoryview(plane), kind).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes[:3]
    ]


def read(source: Source) -> Views | None:
    if source.suffix not in SUFFIXES:
        return None
    path = source.path
    with _opened(path) as (container, stream):
        count = sum(
            1 for packet in container.demux(stream) if packet.size and not packet.is_discard
        )
    with _opened(path) as (container, stream):
        first = _planar(next(container.decode(stream), None) or _nothing(path))
    check_views(source, count)
    stored, peak = (first.width, first.height), 2 ** first.format.components[0].bits - 1
    shapes = [plane.shape for plane in planes_of(first)]

    def decoded() -> Iterator[np.ndarray]:
        with _opened(path) as (container, stream):
            for frame in container.decode(stream):
                if frame.is_corrupt:
                    raise ValueError("a frame cannot be decoded whole")
                yield np.concatenate([plane.ravel() for plane in planes_of(_planar(frame))])

    spool = Spool(path, count, decoded)

    def planes(index: int) -> list[np.ndarray]:
        return split_planes(spool[index], shapes)

    frames = [(f"frame_{i:03d}", [path]) for i in range(count)]
    if first.format.name.startswith("gbr"):
        (width, height), notes = cropped_size(source, stored)

        def decode(index: int) -> Image:
            green, blue, red = (plane[:height, :width] for plane in planes(index))
            return Image(np.dstack([red, green, blue]), peak)

        pictures = [
            Picture(own, path, (width, height), partial(decode, i), recipe=own)
            for i, (own, _) in enumerate(frames)
        ]
        return from_frames(source, at_true_depth(pictures, source), notes)
    if first.colorspace in (9, 10) and not source.settings.matrix:
        raise InputError(path, "is in BT.2020, which is not read. Convert it to BT.709.")
    # Decoders call a stream limited when it says nothing, so that counts only beside a matrix.
    matrix = _MATRICES.get(first.colorspace)
    full = True if first.color_range == 2 else False if first.color_range == 1 and matrix else None
    return from_frames(source, *pictures_of(source, planes, frames, stored, peak, matrix, full))


def _planar(frame: Any) -> Any:
    if max(frame.width, frame.height) > MAX_SIDE:
        raise ValueError(f"its frames are larger than {MAX_SIDE} pixels a side")
    if _PLANAR.fullmatch(frame.format.name):
        return frame
    kind = "gbrp" if frame.format.is_rgb or frame.format.has_palette else "yuv444p"
    return frame.reformat(format=kind + "16le" * (frame.format.components[0].bits > 8))


def _nothing(path: Path) -> Any:
    raise InputError(path, "holds no frame that can be decoded. Copy or code it again.")


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    import av

    try:
        # Whatever the file says, it is not a playlist that leads to other files or addresses.
        kinds = "mov,matroska,avi,yuv4mpegpipe,ivf,h264,hevc,vvc"
        with av.open(
            str(path.absolute()), container_options={"format_whitelist": kinds}
        ) as container:
            if not container.streams.video:
                _nothing(path)
            stream = container.streams.video[0]
            stream.codec_context.thread_type = "AUTO"
            yield container, stream
    except av.FFmpegError as error:  # pyright: ignore[reportPrivateImportUsage]
        raise ValueError(error.strerror) from error
