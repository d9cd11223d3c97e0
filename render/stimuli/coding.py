"""Finds the setting at which a codec gives a target rate, and saves what it decodes."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from ...core.errors import InputError
from ...core.files import write_bytes
from ...core.light_field import LightField
from ...core.progress import Progress, no_progress
from .field_folder import LazyView, write_field

TOLERANCE = 0.05  # of the target rate

_CLOSE, _MOST_TRIES = 0.02, 12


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
        (low, high), errors = self._codec.settings, {}
        for _ in range(_MOST_TRIES):
            rates = {key: bits_per_pixel(own, self._field) for key, own in self._tried.items()}
            errors = {setting: math.log(rate / bpp) for setting, rate in sorted(rates.items())}
            if any(abs(error) < _CLOSE for error in errors.values()):
                break
            setting = _next_setting(errors, low, high)
            if (setting := round(setting, 0 if self._codec.whole else 4)) in errors:
                break
            self._tried[setting] = self._codec.encode(setting, progress)
        best = self._tried[min(errors, key=lambda setting: abs(errors[setting]))]
        rate = bits_per_pixel(best, self._field)
        if abs(rate / bpp - 1) > TOLERANCE and min(errors.values()) * max(errors.values()) > 0:
            cause = f"cannot be coded at {bpp:g} bpp: {self._codec.name} comes no nearer than"
            raise InputError(self._field.path, f"{cause} {rate:.3g}. Choose another rate.")
        return best


def _next_setting(errors: dict[float, float], low: float, high: float) -> float:
    """`errors` are log(rate / target) by rising setting, and lie nearly on a line."""
    if len(errors) < 2:
        return low + (high - low) * (0.65 if errors else 0.5)
    points = list(errors.items())
    around = [(a, b) for a, b in zip(points, points[1:], strict=False) if a[1] * b[1] < 0]  # noqa: RUF007
    (a, at_a), (b, at_b) = around[0] if around else sorted(points, key=lambda p: abs(p[1]))[:2]
    if at_a == at_b:
        return high if low in errors else low
    share = at_a / (at_a - at_b)
    share = min(max(share, 0.1), 0.9) if around else share  # or one end would never move
    return min(max(a + share * (b - a), low), high)
