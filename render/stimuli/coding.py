"""Codes a light field with x265, as one 10-bit 4:4:4 video of its views in serpentine order."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np

from ...core.color import RGB_TO_YCBCR
from ...core.errors import PlenoscopeError
from ...core.files import write_bytes
from ...core.image import Image, sample_type
from ...core.light_field import LightField
from ...core.parallel import stream
from ...core.paths import serpentine
from .field_folder import Progress, silent, write_field

BITSTREAM = "views.hevc"

_FORMAT, _PEAK = "yuv444p10le", 1023
_BLOCK, _LEAST_SIDE = 8, 64  # pixels; x265 needs a whole coding tree unit
_BLACK = np.array([0, 512, 512])  # full range, so that no level of a 10-bit field is lost
_SETTINGS = (
    "info=0",  # its text header would be a large part of a low rate
    "log-level=none",
    "keyint=-1:scenecut=0",  # one intra picture, however many views there are
    "frame-threads=2:lookahead-slices=0",  # the defaults, and so the bits, depend on the machine
    "range=full:colormatrix=bt709:colorprim=bt709:transfer=bt709",
)


def code_with_x265(
    field: LightField, out: Path, crf: float, preset: str = "medium", progress: Progress = silent
) -> float:
    """Write the bitstream and its decoded views into `out`, and return the bits per pixel.

    `crf` is from 0 (nearly lossless) to 51. The views keep the field's size and bit depth.
    """
    if not 0 <= crf <= 51:
        raise PlenoscopeError(f"x265 has no rate factor {crf:g}. Use one from 0 to 51.")
    order, count = serpentine(*field.shape), len(field)
    frames = stream(lambda view: _to_frame(field.pictures[view].image(keep=False)), order)
    encoder = _encoder(field.size, crf, preset)
    packets = []
    for done, frame in enumerate(frames):
        frame.pts = done
        packets += encoder.encode(frame)
        progress((done + 1) // 2, count)  # coding is the first half of the work
    bitstream = b"".join(bytes(packet) for packet in packets + encoder.encode(None))
    write_bytes(out / BITSTREAM, bitstream)

    images = (partial(_to_image, frame, field.size, field.peak) for frame in _decode(bitstream))
    views = zip(order, images, strict=True)
    write_field(out, field.shape, field.rig, views, lambda n, _: progress((count + n) // 2, count))
    return 8 * len(bitstream) / (count * field.size[0] * field.size[1])


def _padded(side: int) -> int:
    return max(side + -side % _BLOCK, _LEAST_SIDE)


def _encoder(size: tuple[int, int], crf: float, preset: str) -> av.VideoCodecContext:
    encoder = av.CodecContext.create("libx265", "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.width, encoder.height = map(_padded, size)
    encoder.pix_fmt = _FORMAT
    encoder.framerate, encoder.time_base = Fraction(25), Fraction(1, 25)
    encoder.options = {"preset": preset, "x265-params": ":".join([f"crf={crf}", *_SETTINGS])}
    return encoder


def _decode(bitstream: bytes) -> Iterator[av.VideoFrame]:
    decoder = av.CodecContext.create("hevc", "r")
    for packet in [*decoder.parse(bitstream), *decoder.parse(), None]:
        yield from decoder.decode(packet)


def _planes(frame: av.VideoFrame) -> list[np.ndarray]:
    """Y, Cb and Cr as (H, W) uint16 arrays on the frame's own memory."""
    rows = (np.frombuffer(memoryview(plane), "<u2") for plane in frame.planes)
    return [plane.reshape(frame.height, -1)[:, : frame.width] for plane in rows]


def _to_frame(image: Image) -> av.VideoFrame:
    matrix = np.column_stack([RGB_TO_YCBCR * _PEAK / image.peak, _BLACK])
    ycbcr = _converted(image.samples, matrix, _PEAK)
    width, height = image.size
    frame = av.VideoFrame(_padded(width), _padded(height), _FORMAT)
    padding = (0, frame.height - height), (0, frame.width - width)
    for channel, plane in enumerate(_planes(frame)):
        plane[:] = np.pad(ycbcr[..., channel], padding, "edge")
    return frame


def _to_image(frame: av.VideoFrame, size: tuple[int, int], peak: int) -> Image:
    ycbcr = cv2.merge([plane[: size[1], : size[0]] for plane in _planes(frame)])
    to_rgb = np.linalg.inv(RGB_TO_YCBCR) * peak / _PEAK
    return Image(_converted(ycbcr, np.column_stack([to_rgb, -to_rgb @ _BLACK]), peak), peak)


def _converted(samples: np.ndarray, matrix: np.ndarray, peak: int) -> np.ndarray:
    """(H, W, 3) samples through a (3, 4) affine map, rounded and clamped."""
    levels = cv2.transform(samples.astype(np.float32), matrix)
    return np.rint(levels.clip(0, peak, out=levels), out=levels).astype(sample_type(peak))
