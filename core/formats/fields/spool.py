"""Views that can only be read all together, kept in a nameless file so that memory stays small."""

import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np
from platformdirs import user_cache_path

from ...errors import InputError
from ..source import parsing

_ROOM = 32 << 30  # bytes for all of them; beyond that, the oldest are dropped and read again


class Spool:
    """Thread-safe. `read` gives `count` arrays of one shape and type, and is called when needed."""

    _filled: list[weakref.ref[Spool]] = []  # noqa: RUF012

    def __init__(self, path: Path, count: int, read: Callable[[], Iterable[np.ndarray]]) -> None:
        self._path, self._count, self._read = path, count, read
        self._file: IO[bytes] | None = None
        self._close: Callable[[], object] = lambda: None
        self._sample = np.empty(0)
        self._fault = ""  # remembered, or every view would read the whole file to find it again
        self._lock = threading.Lock()

    def __getitem__(self, index: int) -> np.ndarray:
        with self._lock:
            if self._fault:
                raise InputError("", self._fault)
            file, array = self._file or self._fill(), np.empty_like(self._sample)
            file.seek(index * array.nbytes)
            file.readinto(array.data)  # pyright: ignore
            return array

    def _fill(self) -> IO[bytes]:
        file, done = _scratch(), 0
        self._close = weakref.finalize(self, file.close)
        try:
            for done, array in enumerate(self._arrays(), 1):
                if done == 1:
                    self._sample = np.empty(array.shape, array.dtype)
                if (array.shape, array.dtype) != (self._sample.shape, self._sample.dtype):
                    raise InputError(self._path, "has views of different sizes. Give them one.")
                file.write(np.ascontiguousarray(array).data)
            file.flush()
        except OSError as error:
            message = f"cannot be unpacked ({error.strerror}). Make room in the cache folder."
            raise InputError(self._path, message) from error
        except InputError as error:
            self._fault = str(error)
            raise
        if done != self._count:
            self._fault = (
                f"{self._path}: {done} of its {self._count} views can be read. Copy it again."
            )
            raise InputError("", self._fault)
        self._file = file
        self._make_room()
        return file

    def _arrays(self) -> Iterable[np.ndarray]:
        with parsing(self._path):
            yield from self._read()

    def _make_room(self) -> None:
        held = [self, *(spool for ref in Spool._filled if (spool := ref()) and spool._file)]
        Spool._filled, room = [weakref.ref(spool) for spool in held], _ROOM
        for spool in held:
            room -= spool._count * spool._sample.nbytes
            if room < 0 and spool is not self and spool._lock.acquire(blocking=False):
                spool._file = None
                spool._close()
                spool._lock.release()


def _scratch() -> IO[bytes]:
    """In the cache folder if possible, since /tmp is often in memory."""
    with suppress(OSError):
        return tempfile.TemporaryFile(dir=user_cache_path("plenoscope", ensure_exists=True))
    return tempfile.TemporaryFile()
