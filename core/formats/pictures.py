"""A single picture or a plain folder of them, and the bit depth of any pictures."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..image import SUFFIXES, Image, orientation_and_size, read_image, sample_type
from ..views import Picture, Views
from .settings import UnknownError, read_settings
from .source import Source

_AUXILIARY = re.compile(
    r"(?<![a-z])(masks?|depth|disp|disparity|normals?|alpha|weights?)(maps?)?(?![a-z])", re.I
)


def read(source: Source) -> Views | None:
    if source.path.is_dir():
        files, notes = view_files(source.path)
        return (
            Views(source.path, load_lazily(files, source.path, source), (), notes)
            if files
            else None
        )
    if source.suffix in SUFFIXES:
        return Views(source.path, load_lazily([source.path], source.path.parent, source))
    return None


def picture_files(folder: Path) -> list[Path]:
    """In natural order, without hidden files such as macOS's `._name.png`."""
    files = (file for file in folder.iterdir() if not file.name.startswith("."))
    found = [file for file in files if file.suffix.lower() in SUFFIXES and not file.is_dir()]
    return sorted(found, key=lambda file: natural_order(file.name))


def view_files(folder: Path) -> tuple[list[Path], list[str]]:
    """Without the masks and depth maps of the others; and a note if there are any."""
    files = picture_files(folder)
    plain = [file for file in files if not _AUXILIARY.search(file.stem)]
    stems = {file.stem.casefold() for file in plain}
    numbered = any(map(_has_digit, stems))
    coloured = {file.stem for file in plain if file.suffix.lower() == ".ppm"}

    def belongs_to_another(file: Path) -> bool:
        if not _AUXILIARY.search(file.stem):
            return file.suffix.lower() == ".pgm" and file.stem in coloured  # JPEG Pleno's depth
        rest = _AUXILIARY.sub("", file.stem).strip("_-. ").casefold()
        return bool(plain) and (rest in stems or not rest or (numbered and _has_digit(rest)))

    kept = [file for file in files if not belongs_to_another(file)]
    others = len(files) - len(kept)
    return kept, [f"masks and depth maps were left out: {others}"] * bool(others)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def natural_order(name: str) -> list[str | int]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", name))]


def view_names(files: Sequence[Path], root: Path) -> list[str]:
    """File names without their endings, with folders and endings added where two would clash."""
    names = [file.stem for file in files]
    relative = [file.relative_to(root) if file.is_relative_to(root) else file for file in files]
    for longer in ([file.with_suffix("") for file in relative], relative):
        counts = Counter(names)
        names = [n if counts[n] == 1 else p.as_posix() for n, p in zip(names, longer, strict=True)]
    return names


def load_lazily(
    files: Sequence[Path], root: Path, source: Source, upright: Sequence[bool] | None = None
) -> list[Picture]:
    """For files under `root`. `upright` says which follow their EXIF rotation, if not all."""
    pictures = []
    for i, (name, file) in enumerate(zip(view_names(files, root), files, strict=True)):
        turn, size = orientation_and_size(file, upright[i] if upright else True)
        pictures.append(
            Picture(name, file, size, partial(read_image, file, turn), recipe=f"{turn}")
        )
    return at_true_depth(pictures, source)


def at_true_depth(pictures: list[Picture], source: Source) -> list[Picture]:
    """Fewer bits may sit in a deeper file, which unnoticed would move a PSNR by tens of dB."""
    bits, shift = source.settings.bits, 0
    if not bits:
        _check_reference(pictures[len(pictures) // 2], source)
        bits, shift = _bits_in_use(pictures, source)
    if not bits:
        return pictures
    return [
        replace(
            p,
            decode=partial(_cut, p.decode, p.path, bits, shift),
            recipe=f"{p.recipe} {bits} {shift}",
        )
        for p in pictures
    ]


def _bits_in_use(pictures: Sequence[Picture], source: Source) -> tuple[int | None, int]:
    """Only where they lie at the top of 16, as many as the reference has. Also their shift."""
    like, top, marks = source.like if isinstance(source.like, Views) else None, 0, 0
    for share in (2, 1, 3):  # several, because some views are dark
        image = pictures[len(pictures) * share // 4].image()
        if image.peak < 256:
            return None, 0
        top, marks = (
            max(top, int(image.samples.max())),
            marks | np.bitwise_or.reduce(image.samples, None),
        )
        if top > image.peak // 4 and marks & 15:
            return None, 0
    spare = 16 - like.peak.bit_length() if like else 0
    if image.peak == 65535 and top > 4095:  # pyright: ignore[reportPossiblyUnboundVariable]
        return (16 - spare, spare) if spare and not marks % (1 << spare) else (None, 0)
    if pictures[0].image().peak == 65535 and top:
        cause = "is of 16 bits but has no sample above 4095, so it may hold 10 or 12."
        raise UnknownError(source.path, cause, bits=10)
    if like:
        own, theirs = pictures[len(pictures) // 2].image(), like.pictures[like.home].image()
        _check_beside(source.path, own, top, theirs, "its reference")
    return None, 0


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
    samples = image.samples >> shift if shift else image.samples
    if samples.max() > peak:
        raise InputError(path, f"has samples above its peak of {peak}. Check its bit depth.")
    return Image(samples.astype(sample_type(peak), copy=False), peak)
