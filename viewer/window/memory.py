"""What the window remembers between runs: its layout, and what was open lately."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from platformdirs import user_config_path
from pydantic import BaseModel, ValidationError

from ...core.errors import InputError
from ...core.files import read_bytes, write_bytes
from .sources import Sources

_MOST_RECENT = 8


class Remembered(BaseModel):
    layout: dict[str, str] = {}  # Qt's own records, in hexadecimal
    recent: list[Sources] = []  # the newest first


class Memory:
    """Read anew for each change, as several windows may share it. With no file it keeps nothing.

    Losing it costs the user nothing, so a damaged or read-only file is no error.
    """

    def __init__(self, file: Path | None = None) -> None:
        self._file = file

    @classmethod
    def of_user(cls) -> Memory:
        return cls(user_config_path("plenoscope") / "window.json")

    def read(self) -> Remembered:
        try:
            return Remembered.model_validate_json(read_bytes(self._file) if self._file else "{}")
        except InputError, ValidationError:
            return Remembered()

    @contextlib.contextmanager
    def changing(self) -> Iterator[Remembered]:
        yield (known := self.read())
        with contextlib.suppress(InputError, ValueError):  # JSON cannot hold every file name
            if self._file:
                write_bytes(self._file, known.model_dump_json(indent=1).encode())

    def add(self, sources: Sources) -> None:
        """It takes the place of those that it was put together from."""
        if (sources := sources.absolute()).paths:
            with self.changing() as known:
                others = [old for old in known.recent if not set(old.paths) <= set(sources.paths)]
                known.recent = [sources, *others][:_MOST_RECENT]
