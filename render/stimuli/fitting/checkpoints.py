"""The folder beside a fit's result: its splats at some steps, and what it needs to go on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from ....core.errors import InputError
from ....core.files import check_writable, replacing
from ....core.formats import ply
from ....core.formats.source import parsing
from ....core.splats import Splats
from .model import Model


class Checkpoints:
    """`recipe` names all that decides the result, so that no other fit goes on from these."""

    def __init__(self, result: Path, recipe: str) -> None:
        self.folder, self._recipe = result.with_suffix(".checkpoints"), recipe
        self._state = self.folder / "resume.state"

    @contextmanager
    def held(self) -> Iterator[None]:
        check_writable(self.folder)
        try:
            lock = FileLock(self.folder / ".lock").acquire(timeout=0)
        except Timeout as error:
            message = "belongs to a fit that is running. Choose another --out."
            raise InputError(self.folder, message) from error
        with lock:
            yield

    def last(self) -> tuple[Model, int] | None:
        """With how many steps it has taken."""
        if not any(self.folder.glob("[!.]*")):
            return None
        if self._state.exists():
            with parsing(self._state), self._state.open("rb") as file, np.load(file) as saved:
                if str(saved["recipe"]) == self._recipe:
                    return Model(saved["geometry"], saved["sh"], saved["tugs"]), int(saved["done"])
        cause = "holds a fit that is finished, or of other photos or settings."
        raise InputError(self.folder, f"{cause} Remove it, or choose another --out.")

    def save(self, model: Model, done: int, splats: Splats) -> Path:
        with replacing(self._state) as scratch, scratch.open("wb") as file:
            np.savez(file, recipe=self._recipe, done=done, **vars(model))
        ply.write(path := self.folder / f"step_{done:06d}.ply", splats)
        return path

    def finish(self) -> None:
        self._state.unlink()
