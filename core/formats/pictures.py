"""A single picture or a plain folder of them."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..errors import InputError
from ..image import SUFFIXES, picture_size, read_image
from ..views import Picture, Views
from .settings import read_settings


def read(path: Path) -> Views | None:
    if path.is_dir():
        files = picture_files(path)
        return Views(path, load_lazily(files, path)) if files else None
    if path.suffix.lower() in SUFFIXES:
        return Views(path, load_lazily([path], path.parent))
    return None


def picture_files(folder: Path) -> list[Path]:
    """In natural order, without hidden files such as macOS's `._name.png`."""
    files = (file for file in folder.iterdir() if not file.name.startswith("."))
    found = [file for file in files if file.suffix.lower() in SUFFIXES and not file.is_dir()]
    return sorted(found, key=lambda file: natural_order(file.name))


def natural_order(name: str) -> list[str | int]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", name))]


def view_names(files: Sequence[Path], root: Path) -> list[str]:
    """File names without their endings, with folders and endings added where two would clash."""
    names = [file.stem for file in files]
    relative = [file.relative_to(root) for file in files]
    for longer in ([file.with_suffix("") for file in relative], relative):
        counts = Counter(names)
        names = [n if counts[n] == 1 else p.as_posix() for n, p in zip(names, longer, strict=True)]
    return names


def load_lazily(files: Sequence[Path], root: Path, scene: Path | None = None) -> list[Picture]:
    """Pictures for files under `root`. `scene` is the folder of `scene.toml`, if not `root`."""
    scene = scene or root
    bits = read_settings(scene).bits
    pictures = [
        Picture(name, file, picture_size(file), partial(read_image, file, bits), recipe=f"{bits}")
        for name, file in zip(view_names(files, root), files, strict=True)
    ]
    if bits is None and _looks_padded(pictures):
        raise InputError(
            files[0],
            "is a 16-bit file with no sample above 4095, so it may hold 10 or 12 bits. "
            f"Put `bits = 10` (or 12, or 16) in {scene / 'scene.toml'}.",
        )
    return pictures


def _looks_padded(pictures: Sequence[Picture]) -> bool:
    """Whether fewer bits sit unscaled in 16, which would add up to 36 dB to every PSNR."""
    top = 0
    for share in (2, 1, 3):  # several, because some views are dark
        image = pictures[len(pictures) * share // 4].image()
        if image.peak != 65535 or (top := max(top, int(image.samples.max()))) > 4095:
            return False
    return top > 0
