"""Codes a light field with x265, as one video of its views in serpentine order."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

import av

from ...core.formats.fields.video import planes_of
from ...core.light_field import LightField
from ...core.parallel import stream
from ...core.paths import serpentine
from ...core.progress import Progress, no_progress
from .field_folder import LazyView
from .planes import padded, to_planes, to_view

_FORMAT = "yuv444p10le"
_SETTINGS = (
    "info=0",  # its text header would be a large part of a low rate
    "log-level=none",
    "keyint=-1:scenecut=0",  # one intra picture, however many views there are
    "frame-threads=2:lookahead-slices=0",  # the defaults, and so the bits, depend on the machine
    "range=full:colormatrix=bt709:colorprim=bt709:transfer=bt709",
)


class X265:
    """Its setting is the rate factor, from nearly lossless to coarsest."""

    name, suffix, whole = "x265", ".hevc", False
    settings: tuple[float, float] = 0, 51

    def __init__(self, field: LightField, preset: str = "medium") -> None:
        self.field, self._preset = field, preset

    def encode(self, setting: float, progress: Progress = no_progress) -> bytes:
        encoder = av.CodecContext.create("libx265", "w")
        assert isinstance(encoder, av.VideoCodecContext)
        encoder.width, encoder.height = padded(self.field.size)
        encoder.pix_fmt = _FORMAT
        encoder.framerate, encoder.time_base = Fraction(25), Fraction(1, 25)
        parameters = ":".join([f"crf={setting}", *_SETTINGS])
        encoder.options = {"preset": self._preset, "x265-params": parameters}
        packets = []
        for done, frame in enumerate(stream(self._frame, serpentine(*self.field.shape))):
            frame.pts = done
            packets += encoder.encode(frame)
            progress("Coding with x265", done + 1, len(self.field))
        return b"".join(bytes(packet) for packet in packets + encoder.encode(None))

    def decode(self, bitstream: bytes) -> Iterator[LazyView]:
        decoder = av.CodecContext.create("hevc", "r")
        packets = [*decoder.parse(bitstream), *decoder.parse(), None]
        frames = (frame for packet in packets for frame in decoder.decode(packet))
        for view, frame in zip(serpentine(*self.field.shape), frames, strict=True):
            yield view, partial(to_view, self.field, planes_of(frame))

    def _frame(self, view: int) -> av.VideoFrame:
        frame = av.VideoFrame(*(size := padded(self.field.size)), _FORMAT)
        for plane, own in zip(planes_of(frame), to_planes(self.field, view, size), strict=True):
            plane[:] = own
        return frame
