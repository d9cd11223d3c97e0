"""Pictures as integer samples at their own bit depth, and their files."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
import PIL.Image

from . import plain_rgb
from .camera import MAX_SIDE
from .errors import InputError
from .files import read_bytes, write_bytes

if TYPE_CHECKING:
    from .color import Coding

SUFFIXES = {".png", ".jpg", ".jpeg", ".ppm", ".pgm", ".pnm", ".bmp", ".tif", ".tiff", ".webp"}

_ORIENTATION = 0x0112

PIL.Image.MAX_IMAGE_PIXELS = None  # this project applies a limit of its own
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # failures become InputError


@dataclass(frozen=True, eq=False)
class Image:
    samples: np.ndarray  # (H, W, 3) RGB; uint8 up to a peak of 255, else uint16
    peak: int  # the sample that means white
    ycbcr: np.ndarray | None = None  # (3, H, W) uint16, if its file holds these in place of RGB
    coding: Coding | None = None  # of those

    @property
    def bits(self) -> int:
        return self.peak.bit_length()

    @property
    def size(self) -> tuple[int, int]:
        return self.samples.shape[1], self.samples.shape[0]

    @property
    def nbytes(self) -> int:
        return self.samples.nbytes + (0 if self.ycbcr is None else self.ycbcr.nbytes)

    def rows(self) -> np.ndarray:
        """(H, 3 W), contiguous and read-only: one type for kernels, so that they compile once."""
        rows = np.ascontiguousarray(self.samples).reshape(len(self.samples), -1)
        rows.flags.writeable = False
        return rows

    def equals(self, other: Image, mask: np.ndarray | None = None) -> bool:
        where = None if mask is None else mask.view(np.uint8)
        return cv2.norm(self.samples, other.samples, cv2.NORM_INF, where) == 0

    def middle(self, size: tuple[int, int]) -> Image:
        """Its central part, of this width and height."""
        left, top = ((whole - part) // 2 for whole, part in zip(self.size, size, strict=True))
        part = self.samples[top : top + size[1], left : left + size[0]]
        return Image(np.ascontiguousarray(part), self.peak)

    def to_float(self) -> np.ndarray:
        """(H, W, 3) float32, with white at 1."""
        return np.divide(self.samples, self.peak, dtype=np.float32)

    def luma(self) -> np.ndarray:
        """(H, W) float32, with white at 1."""
        return np.divide(cv2.cvtColor(self.samples, cv2.COLOR_RGB2GRAY), self.peak, dtype="f4")

    def level(self) -> float:
        """The mean sample, with white at 1."""
        return sum(cv2.mean(self.samples)[:3]) / 3 / self.peak


def sample_type(peak: int) -> type[np.uint8] | type[np.uint16]:
    return np.uint8 if peak < 256 else np.uint16


def same_shape(a: tuple[int, int], b: tuple[int, int]) -> bool:
    """Whether one size is a scaled copy of the other, allowing for rounding."""
    (width, height), (full_width, full_height) = sorted([a, b])
    return abs(height - full_height * width / full_width) <= 2


def orientation_and_size(path: Path, upright: bool = True) -> tuple[int, tuple[int, int]]:
    """From the header alone: the EXIF orientation to apply, and the width and height then."""
    try:
        with PIL.Image.open(path) as header:
            size, tags = header.size, PIL.Image.Exif()
            if upright and "exif" in header.info:
                with suppress(Exception):  # a damaged tag is no reason to refuse a photo
                    tags.load(header.info["exif"])
            turn = tags.get(_ORIENTATION, 1)
    except (OSError, ValueError) as error:
        raise _damaged(path) from error
    if max(size) > MAX_SIDE:
        raise InputError(path, f"is larger than {MAX_SIDE} pixels a side. Crop or reduce it.")
    turn = turn if turn in range(1, 9) else 1
    return turn, (size[1], size[0]) if turn > 4 else size


def picture_size(path: Path, upright: bool = True) -> tuple[int, int]:
    return orientation_and_size(path, upright)[1]


def read_image(path: Path, orientation: int = 1, coverage: bool = False) -> Image:
    """Decode without rescaling, and turn it as this EXIF orientation says.

    With `coverage`, a picture with clear parts gives its alpha in place of its colours.
    """
    content = plain_rgb.without_return(read_bytes(path))
    try:
        rgb = plain_rgb.decode(content)
        rgb = _any_picture(path, content, coverage) if rgb is None else rgb
    except (ValueError, cv2.error) as error:
        raise _damaged(path) from error
    peak = full = int(np.iinfo(rgb.dtype).max)
    if header := plain_rgb.NETPBM.match(content):
        is_text = header[1] in b"23"  # OpenCV stretches the low peaks of those to 255
        peak = max(int(header[4]), 255 * is_text)
    if not (rgb.size and 0 < peak <= full):
        raise _damaged(path)
    if peak < full and rgb.max() > peak:
        raise InputError(path, f"has samples above its peak of {peak}. Check its bit depth.")
    if orientation > 1:
        rgb = rgb.swapaxes(0, 1) if orientation > 4 else rgb
        down, across = ((1, 1), (1, -1), (-1, -1), (-1, 1))[(orientation - 1) % 4]
        rgb = rgb[::down, ::across]
    rgb = np.ascontiguousarray(rgb, sample_type(peak))
    rgb.flags.writeable = False  # shared through the cache
    return Image(rgb, peak)


def _any_picture(path: Path, content: bytes, coverage: bool) -> np.ndarray:
    samples = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise _damaged(path)
    if samples.dtype not in (np.uint8, np.uint16):
        raise InputError(path, f"holds {samples.dtype} samples. Save it with 8 to 16 bits.")
    peak = int(np.iinfo(samples.dtype).max)
    rgb = cv2.cvtColor(samples, cv2.COLOR_GRAY2RGB if samples.ndim == 2 else cv2.COLOR_BGR2RGB)
    if samples.ndim == 3 and samples.shape[2] == 4 and samples[..., 3].min() < peak:
        if coverage and samples[..., 3].min() <= samples[..., 3].max() // 2:
            return np.repeat(samples[..., 3:], 3, axis=2)
        if peak == 255 and content[:2] in (b"II", b"MM"):
            return rgb  # libtiff has already put it over black
        return np.rint(rgb * (samples[..., 3:] / peak)).astype(rgb.dtype)  # over black
    return rgb


def encode_image(image: Image, suffix: str) -> bytes:
    """The bytes of a picture file. PPM records the peak; the others need 8 or 16 bits."""
    if suffix == ".ppm":
        header = "P6\n{} {}\n{}\n".format(*image.size, image.peak)
        return header.encode() + image.samples.astype(">u2" if image.bits > 8 else "u1").tobytes()
    if image.bits not in (8, 16):
        raise ValueError(f"{suffix} cannot record a peak of {image.peak}")
    return cv2.imencode(suffix, cv2.cvtColor(image.samples, cv2.COLOR_RGB2BGR))[1].tobytes()


def write_image(path: Path, image: Image) -> None:
    write_bytes(path, encode_image(image, path.suffix.lower()))


def _damaged(path: Path) -> InputError:
    return InputError(path, "is cut short, damaged or not a picture. Copy or export it again.")
