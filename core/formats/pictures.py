"""A single picture or a plain folder of them."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..image import SUFFIXES, orientation_and_size, read_image
from ..views import Picture, Views
from .depth import at_true_depth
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
