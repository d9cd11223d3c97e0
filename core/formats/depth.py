"""How many bits of a picture file are in use. A wrong guess would move a PSNR by tens of dB."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..image import Image, sample_type
from ..views import Picture, Views
from .settings import UnknownError, read_settings
from .source import Source

# By how many of 16 bits are zero, how many are dropped. Eight stop at ten, since JPEG Pleno's
# 10-bit fields are often 8-bit pictures times four.
_SHIFTS = {4: 4, 6: 6, 8: 6}


def at_true_depth(pictures: list[Picture], source: Source) -> list[Picture]:
    """At the depth that scene.toml gives or the samples show. UnknownError where it is in doubt."""
    middle, (telling, marks) = pictures[len(pictures) // 2], _telling(pictures)
    if bits := source.settings.bits:
        is_high = int(telling.samples.max()) >> bits and not marks % (1 << 16 - bits)
        shift = 16 - bits if is_high and telling.peak == 65535 else 0
    else:
        _check_reference(middle, source)
        if not (shift := _spare_bits(telling, marks, middle, source)):
            return pictures
        bits = 16 - shift
    return [
        replace(
            p,
            decode=partial(_cut, p.decode, p.path, bits, shift),
            recipe=f"{p.recipe} {bits} {shift}",
            shift=shift,
        )
        for p in pictures
    ]


def depth_notes(views: Views) -> tuple[str, ...]:
    if not (shift := views.pictures[0].shift):
        return ()
    return (f"it is read from the top {16 - shift} of 16 bits; bits = 16 reads them all",)


def check_shifted_reference(test: Views, source: Source) -> None:
    """Its zeros may allow the test's depth too, which would then be the one to compare at."""
    like = source.like
    if not (isinstance(like, Views) and like.pictures[0].shift) or read_settings(like.path).bits:
        return
    own, bits = like.pictures[like.home].image(), test.peak.bit_length()
    allowed = not (_marks(own.samples) << 16 - own.bits) % (1 << 16 - bits)
    if bits not in (own.bits, 16) and allowed and own.coding is None:
        cause = f"may hold {own.bits} bits at the top of 16, or {bits} as {test.path.name} has."
        raise UnknownError(like.path, cause, bits=bits)


def shift_of(samples: np.ndarray, source: Source, is_rgb: bool, marks: int = 0) -> int:
    """How many low bits of one view's 16 to drop. `marks` are the bits that other views use."""
    marks |= _marks(samples)
    if isinstance(like := source.like, Views):
        theirs = like.pictures[like.home]
        spare = theirs.shift or 16 - like.peak.bit_length()  # it may be 8-bit among others
        if not marks % (1 << spare):
            return spare
        # What was made from shifted files is on their scale, unless it was stretched to 65535.
        if theirs.shift and is_rgb == (theirs.image().coding is None):
            levels = samples * ((65535 >> spare) / 65535)
            return 0 if np.abs(levels - levels.round()).max() <= 2.0**-spare else spare
    # The next bits must all be in use, or a few flat colours would pass for a lower depth.
    return next((_SHIFTS[zeros] for zeros in _SHIFTS if marks % (16 << zeros) == 15 << zeros), 0)


def shifted_down(samples: np.ndarray, shift: int) -> np.ndarray:
    """uint16, rounded, since some views may use the low bits."""
    return (np.minimum(samples, 65536 - (1 << shift)) + (1 << shift - 1)) >> shift


def _marks(samples: np.ndarray) -> int:
    """The bits that are set in any of them."""
    return int(np.bitwise_or.reduce(samples, None))


def _telling(pictures: Sequence[Picture]) -> tuple[Image, int]:
    """The brightest of up to three, because some views are dark; and the bits that they use."""
    seen, marks = [pictures[len(pictures) // 2].image()], 0
    if seen[0].peak < 256:
        return seen[0], marks
    for share in (2, 1, 3):
        seen.append(image := pictures[len(pictures) * share // 4].image())
        marks |= _marks(image.samples) * (image.peak > 255)
        if image.samples.max() > image.peak // 4 and marks & 15:
            break
    return max(seen, key=lambda image: image.samples.max()), marks


def _spare_bits(telling: Image, marks: int, middle: Picture, source: Source) -> int:
    """How many lie unused at the bottom of 16. Those unused at the top must be declared."""
    if telling.peak < 256:
        return 0
    top = int(telling.samples.max())
    if telling.peak == 65535 and top > 4095:
        return shift_of(telling.samples, source, is_rgb=True, marks=marks)
    if telling.peak == 65535 and top:
        cause = "is of 16 bits but has no sample above 4095, so it may hold 10 or 12."
        raise UnknownError(source.path, cause, bits=10)
    if isinstance(like := source.like, Views):
        theirs = like.pictures[like.home].image()
        _check_beside(source.path, middle.image(), top, theirs, "its reference")
    return 0


def _check_reference(test: Picture, source: Source) -> None:
    """The reference was opened alone, when nothing could show that it holds fewer bits."""
    like = source.like
    if isinstance(like, Views) and like.peak > 255 and not read_settings(like.path).bits:
        own = like.pictures[like.home].image()
        _check_beside(like.path, own, int(own.samples.max()), test.image(), source.path.name)


def _check_beside(path: Path, own: Image, top: int, other: Image, name: str) -> None:
    used = max(8, top.bit_length() + top.bit_length() % 2)
    level = own.level() * own.peak / (2**used - 1)
    if 2**used <= (own.peak + 1) // 4 and abs(level - other.level()) < 0.2 * other.level():
        cause = f"is of {own.bits} bits, but beside {name} seems to hold {used}."
        raise UnknownError(path, cause, bits=used)


def _cut(decode: Callable[[], Image], path: Path, bits: int, shift: int) -> Image:
    image, peak = decode(), 2**bits - 1
    if image.peak < 256 or image.peak == peak:
        return image
    samples = shifted_down(image.samples, shift) if shift and image.peak == 65535 else image.samples
    if samples.max() > peak:
        raise InputError(path, f"has samples above its peak of {peak}. Check its bit depth.")
    return Image(samples.astype(sample_type(peak), copy=False), peak)
