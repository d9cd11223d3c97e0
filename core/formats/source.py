"""What a reader is given."""

import json
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile

from pydantic import ValidationError

from ..errors import InputError, first_mistake
from ..files import read_bytes
from ..light_field import LightField
from ..scene import Scene
from .settings import Settings, read_settings

# What parsing raises when the bytes are not as their format says.
_MALFORMED = (
    *(TokenError, SyntaxError),  # from NumPy, on a header
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError),
    *(EOFError, NotImplementedError, struct.error, zlib.error, BadZipFile),
)


@dataclass(frozen=True)
class Source:
    path: Path
    like: Scene | None = None  # its reference, which can tell what its own files do not

    @cached_property
    def settings(self) -> Settings:
        return read_settings(self.path)

    @property
    def suffix(self) -> str:
        """In lower case; empty for a folder."""
        return "" if self.path.is_dir() else self.path.suffix.lower()

    @property
    def field(self) -> LightField | None:
        """The whole of its reference, if that is a light field."""
        return self.like.whole if isinstance(self.like, LightField) else None

    def named(self, name: str) -> Path | None:
        """Itself if it is a file of this name, or that file in it, in any letter case."""
        files = self._files if self.path.is_dir() else {self.path.name.lower(): self.path}
        return files.get(name)

    @cached_property
    def _files(self) -> dict[str, Path]:
        return {file.name.lower(): file for file in sorted(self.path.iterdir())}


@contextmanager
def parsing(path: Path) -> Iterator[None]:
    try:
        yield
    except _MALFORMED as error:
        cause = first_mistake(error) if isinstance(error, ValidationError) else str(error)[:120]
        cause = f"it lacks {cause}" if isinstance(error, KeyError) else cause
        message = f"is cut short or damaged ({' '.join(cause.split())})."
        raise InputError(path, f"{message} Copy or export it again.") from error
    except OSError as error:
        message = (
            f"cannot be read ({error.strerror or error}). Check that it is whole, and readable."
        )
        raise InputError(error.filename or path, message) from error


def read_json(path: Path) -> Any:
    with parsing(path):
        return json.loads(read_bytes(path))
