"""Keeps scores, and the maps of slow metrics, in the user's cache folder.

Each pair of pictures has a file that only grows, by whole lines of JSON. That needs no locks,
which network disks handle badly, and a line cut short by a crash is simply not read.
A cache that cannot be read or written costs time, and nothing else.
"""

import io
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from ...core.errors import InputError
from ...core.files import write_bytes

_MAPS = 1 << 30  # bytes; the maps that were used longest ago go first


class Store:
    def __init__(self) -> None:
        self._folder = user_cache_path("plenoscope") / "scores"

    def read(self, pair: str) -> dict[str, Any]:
        found = {}
        with suppress(OSError):
            for line in self._file(pair).read_bytes().splitlines():
                with suppress(ValueError, TypeError):
                    found |= json.loads(line)
        return found

    def add(self, pair: str, entries: dict[str, Any]) -> None:
        line = json.dumps(entries)
        with suppress(OSError):
            self._file(pair).parent.mkdir(parents=True, exist_ok=True)
            with self._file(pair).open("ab") as file:
                file.write(f"\n{line}".encode())

    def has_map(self, pair: str, metric: str) -> bool:
        return os.access(self._map(pair, metric), os.R_OK)

    def read_map(self, pair: str, metric: str) -> np.ndarray | None:
        with suppress(OSError, ValueError, EOFError):
            found = np.load(file := self._map(pair, metric), allow_pickle=False)
            with suppress(OSError):
                file.touch()
            return found.astype(np.float32)
        return None

    def add_map(self, pair: str, metric: str, distortion: np.ndarray) -> None:
        content = io.BytesIO()
        np.save(content, distortion.clip(-6e4, 6e4).astype(np.float16))
        with suppress(OSError, InputError):
            write_bytes(file := self._map(pair, metric), content.getvalue())
            stats = [(entry.stat(), entry) for entry in file.parent.iterdir()]
            room = _MAPS
            for stat, entry in sorted(stats, key=lambda both: -both[0].st_mtime_ns):
                if (room := room - stat.st_size) < 0:
                    entry.unlink()

    def _file(self, pair: str) -> Path:
        return self._folder / pair[:2] / pair[2:40]

    def _map(self, pair: str, metric: str) -> Path:
        return self._folder / "maps" / f"{pair[:40]}-{metric}.npy"
