"""Reading and writing files so that a failure is explained and loses nothing."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError

MOST_SQUEEZED = 1100  # times, by zlib; a header that claims more than this is wrong


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(path, f"cannot be read ({error.strerror}). Check the path.") from error


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(path, "is not UTF-8 text. Save it with that encoding.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block ends well."""
    scratch = path.with_name(f".{path.stem}.{secrets.token_hex(4)}.part{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        message = f"cannot be written ({error.strerror}). Choose another place."
        raise InputError(path, message) from error


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def stamp_of(path: Path) -> tuple[int, ...]:
    """Differs once the file has been written or replaced. Empty if it is gone."""
    try:
        stat = path.stat()
    except OSError:
        return ()
    return stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def file_stem(text: str) -> str:
    """What is safe of it in a file's name."""
    return re.sub(r"[^\w-]+", "-", text).strip("-")[:40] or "x"


def check_writable(folder: Path) -> None:
    """Fail now, rather than after a long job, if results cannot go into this folder."""
    existing = _nearest_existing(folder)
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise InputError(folder, "is not a folder that can be written to. Choose another place.")


def free_bytes(folder: Path) -> int:
    """On the disk where the folder is, or will be."""
    return shutil.disk_usage(_nearest_existing(folder)).free


def _nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
