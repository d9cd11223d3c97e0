"""Makes pictures of YCbCr planes, whose files often do not say how those were made."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from ...color import Coding
from ...errors import InputError
from ...image import Image
from ...views import Picture, Views
from ..depth import shift_of, shifted_down
from ..source import Source

Planes = Callable[[int], Sequence[np.ndarray]]  # a frame's Y, Cb and Cr, or its Y alone
Size = tuple[int, int]

BLOCKS = (1, 2, 4, 8, 16, 32, 64)  # pixels; a codec pads to a multiple of one of these


def split_planes(samples: np.ndarray, shapes: Sequence[tuple[int, ...]]) -> list[np.ndarray]:
    """A frame's (N,) samples, plane after plane, as arrays of these (h, w) shapes."""
    parts = np.split(samples, np.cumsum([rows * cols for rows, cols in shapes[:-1]], dtype=int))
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def cropped_size(source: Source, stored: Size) -> tuple[Size, list[str]]:
    """Without the padding at the right and the bottom, if scene.toml or the reference shows any."""
    if crop := source.settings.crop:
        if np.greater(crop, stored).any():
            raise InputError(
                source.path,
                "is {}x{} pixels, less than its crop. Correct scene.toml.".format(*stored),
            )
        return crop, []
    like = source.like.pictures[0].size if isinstance(source.like, Views) else stored
    padded = ([side + -side % unit for unit in BLOCKS] for side in like)
    if like != stored and all(own in sides for own, sides in zip(stored, padded, strict=True)):
        return like, [
            "its {}x{} pixels were cut to the reference's, from the top left".format(*stored)
        ]
    return stored, []


def pictures_of(
    source: Source,
    planes: Planes,
    frames: Sequence[tuple[str, Sequence[Path]]],  # each one's name and files
    stored: Size,
    peak: int,
    matrix: str | None = None,  # what the file says of itself
    full: bool | None = None,
    recipe: str = "",
) -> tuple[list[Picture], list[str]]:
    """With notes on what was assumed."""
    size, notes = cropped_size(source, stored)
    settings, shift = source.settings, 0
    if peak == 65535 and not settings.bits:
        samples = np.concatenate([plane.ravel() for plane in planes(len(frames) // 2)])
        shift = shift_of(samples, source, is_rgb=False)
    matrix, full = settings.matrix or matrix, settings.range == "full" if settings.range else full
    matrices, ranges = (
        [matrix] if matrix else ["bt709", "bt601"],
        [True, False] if full is None else [full],
    )
    codings = [Coding(*both, peak >> shift) for both in product(matrices, ranges)]

    def in_use(index: int) -> list[np.ndarray]:
        return [shifted_down(plane, shift) if shift else plane for plane in planes(index)]

    def decode(index: int, coding: Coding) -> Image:
        return coding.image(in_use(index), size)

    coding = codings[0]
    if len(codings) > 1:
        coding = _likeliest(source, codings, in_use(len(frames) // 2), size)
        notes.append(f"its YCbCr is taken to be {coding}")
    made = [
        Picture(
            name,
            files[0],
            size,
            partial(decode, i, coding),
            recipe=f"{recipe} {stored} {coding!r} {name}",
            more=tuple(files[1:]),
            shift=shift,
        )
        for i, (name, files) in enumerate(frames)
    ]
    return made, notes


def _likeliest(
    source: Source, codings: list[Coding], planes: Sequence[np.ndarray], size: Size
) -> Coding:
    """The reference's own, or the one that comes nearest to its colours."""
    like = (
        source.like.pictures[source.like.home].image() if isinstance(source.like, Views) else None
    )
    if like and like.coding and (same := like.coding._replace(peak=codings[0].peak)) in codings:
        return same
    if like and like.size == size:
        # Sorted, so that it matters little which of the views this frame is.
        theirs = _levels(like)
        errors = [
            np.square(_levels(coding.image(planes, size)) - theirs).mean() for coding in codings
        ]
        return codings[int(np.argmin(errors))] if min(errors) < 0.8 * errors[0] else codings[0]
    # Limited, if that leaves hardly any colour beyond black or white.
    some = np.column_stack([cv2.resize(own, (64, 64), None, 0, 0, 0).ravel() for own in planes])
    some = np.pad(some, ((0, 0), (0, 3 - len(planes))), constant_values=codings[0].peak // 2)
    for coding in (coding for coding in codings if not coding.full):
        rgb = some @ coding.to_rgb()[:, :3].T + coding.to_rgb()[:, 3]
        if np.mean(np.abs(rgb - 0.5) > 0.52) < 0.003:
            return coding
    return codings[0]


def _levels(image: Image) -> np.ndarray:
    """(N, 6) the colours and their differences, each in rising order."""
    rgb = cv2.resize(image.to_float(), (64, 64), interpolation=cv2.INTER_AREA).reshape(-1, 3)
    return np.sort(np.hstack([rgb, rgb - np.roll(rgb, 1, axis=1)]), axis=0)
