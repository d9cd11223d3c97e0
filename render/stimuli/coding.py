"""Finds the setting at which a codec gives a target rate, and saves what it decodes."""

import math
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Protocol

from ...core.errors import InputError
from ...core.files import write_bytes
from ...core.light_field import LightField
from ...core.progress import Progress, no_progress
from .field_folder import LazyView, write_field

TOLERANCE = 0.05  # of the target rate

_CLOSE, _MOST_TRIES = 0.02, 12
_WIDE = 200  # a range of settings wider than this ratio, such as a multiplier's, goes by ratios


class Codec(Protocol):
    field: LightField
    name: str
    suffix: str  # of its bitstream
    settings: tuple[float, float]  # the lowest and the highest
    whole: bool  # whether those are whole numbers

    def encode(self, setting: float, progress: Progress) -> bytes: ...

    def decode(self, bitstream: bytes) -> Iterator[LazyView]: ...


def bits_per_pixel(bitstream: bytes, field: LightField) -> float:
    return 8 * len(bitstream) / (len(field) * math.prod(field.size))


def keep_bitstream(codec: Codec, bitstream: bytes, out: Path) -> None:
    write_bytes(out / f"views{codec.suffix}", bitstream)


def write_coded(
    codec: Codec, bitstream: bytes, out: Path, progress: Progress = no_progress
) -> None:
    """The decoded views, at the field's size and bit depth, and the bitstream."""
    field = codec.field
    write_field(out, field.shape, field.rig, codec.decode(bitstream), progress, "Saving the views")
    keep_bitstream(codec, bitstream, out)


class RateSearch:
    """What one search has tried also serves the next."""

    def __init__(self, codec: Codec, whole_field: LightField | None = None) -> None:
        """Rates count the pixels of `whole_field`, where the codec has only some of its views."""
        self._codec, self._field = codec, whole_field or codec.field
        self._tried: dict[float, bytes] = {}

    def nearest(self, bpp: float, progress: Progress = no_progress) -> bytes:
        """The bitstream nearest to the rate. InputError if that lies beyond the codec's reach."""
        for _ in range(_MOST_TRIES):
            errors = self._errors(bpp)
            if any(abs(error) < _CLOSE for error in errors.values()):
                break
            if (setting := _next_setting(self._codec, errors)) in errors:
                break
            self._tried[setting] = self._codec.encode(setting, progress)
        errors = self._errors(bpp)
        best = self._tried[min(errors, key=lambda setting: abs(errors[setting]))]
        rate = bits_per_pixel(best, self._field)
        if abs(rate / bpp - 1) > TOLERANCE and min(errors.values()) * max(errors.values()) > 0:
            cause = f"cannot be coded at {bpp:g} bpp: {self._codec.name} comes no nearer than"
            raise InputError(self._field.path, f"{cause} {rate:.3g}. Choose another rate.")
        return best

    def _errors(self, bpp: float) -> dict[float, float]:
        """log(rate / target), by rising setting."""
        tried = sorted(self._tried.items())
        return {key: math.log(bits_per_pixel(own, self._field) / bpp) for key, own in tried}


def _next_setting(codec: Codec, errors: dict[float, float]) -> float:
    """One that has been tried, if no other can come nearer."""
    low, high = codec.settings
    if 0 < _WIDE * low < high:
        logs = {math.log(setting): error for setting, error in errors.items()}
        guess = math.exp(_root(logs, math.log(low), math.log(high)))
    else:
        guess = _root(errors, low, high)
    if not codec.whole:
        return min(max(float(f"{guess:.6g}"), low), high)
    # The nearest rate may be on the other side of the target, so both sides are tried.
    sides = math.floor(round(guess, 6)), math.ceil(round(guess, 6))
    return min(sides, key=lambda side: (side in errors, abs(side - guess)))


def _root(errors: dict[float, float], low: float, high: float) -> float:
    """Where errors that lie nearly on a line would be 0."""
    if len(errors) < 2:
        return low + (high - low) * (0.65 if errors else 0.5)
    points = list(errors.items())
    around = [(a, b) for a, b in pairwise(points) if a[1] * b[1] < 0]
    (a, at_a), (b, at_b) = around[0] if around else sorted(points, key=lambda p: abs(p[1]))[:2]
    if at_a == at_b:
        return high if low in errors else low
    share = at_a / (at_a - at_b)
    share = min(max(share, 0.1), 0.9) if around else share  # or one end would never move
    return min(max(a + share * (b - a), low), high)
