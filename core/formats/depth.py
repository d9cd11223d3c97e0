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

_SHIFTS = (4, 6, 8)  # that put 12, 10 or 8 bits at the top of 16


def at_true_depth(pictures: list[Picture], source: Source) -> list[Picture]:
    """At the depth that scene.toml gives or the samples show. UnknownError where it is in doubt."""
    bits, shift = source.settings.bits, 0
    if not bits:
        _check_reference(pictures[len(pictures) // 2], source)
        if not (shift := _spare_bits(pictures, source)):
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


def _spare_bits(pictures: Sequence[Picture], source: Source) -> int:
    """How many lie unused at the bottom of 16. Those unused at the top must be declared."""
    like = source.like if isinstance(source.like, Views) else None
    middle, top, marks = pictures[len(pictures) // 2].image(), 0, 0
    if middle.peak < 256:
        return 0
    for share in (2, 1, 3):  # several, because some views are dark
        samples = pictures[len(pictures) * share // 4].image().samples
        top, marks = max(top, int(samples.max())), marks | int(np.bitwise_or.reduce(samples, None))
        if top > middle.peak // 4 and marks & 15:
            break
    if middle.peak == 65535 and top > 4095:
        return _shift_of(middle, marks, like)
    if middle.peak == 65535 and top:
        cause = "is of 16 bits but has no sample above 4095, so it may hold 10 or 12."
        raise UnknownError(source.path, cause, bits=10)
    if like:
        _check_beside(source.path, middle, top, like.pictures[like.home].image(), "its reference")
    return 0


def _shift_of(image: Image, marks: int, like: Views | None) -> int:
    """`marks` has the bits that any of its scene's samples has set."""
    if like:
        spare = 16 - like.peak.bit_length()
        if not marks % (1 << spare):
            return spare
        # What was made from shifted files is on their scale, unless it was stretched to 65535.
        if like.pictures[0].shift:
            levels = image.samples * (like.peak / 65535)
            return 0 if np.abs(levels - levels.round()).max() <= 2.0**-spare else spare
    # The next bits must all be in use, or a few flat colours would pass for a lower depth.
    return next((shift for shift in _SHIFTS if marks % (16 << shift) == 15 << shift), 0)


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
    samples = image.samples
    if shift and image.peak == 65535:  # rounded, since some views may use the low bits
        samples = (np.minimum(samples, peak << shift) + (1 << shift - 1)) >> shift
    if samples.max() > peak:
        raise InputError(path, f"has samples above its peak of {peak}. Check its bit depth.")
    return Image(samples.astype(sample_type(peak), copy=False), peak)
