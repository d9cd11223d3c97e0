"""A folder of stimuli and its stimuli.csv. Each arrives whole, and none is ever replaced."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from ...core.errors import InputError
from ...core.files import check_writable, file_stem
from ...core.formats import open_scene
from ...core.light_field import LightField
from ...core.progress import Progress
from ...core.study.methods import REFERENCE
from ...core.tables import Row, read_table, write_table
from .field_folder import view_name, write_field

_COLUMNS = ("scene", "stimulus", "family", "path", "bpp")


class Catalogue:
    """For the stimuli of one reference."""

    def __init__(self, folder: Path, field: LightField, scene: str | None = None) -> None:
        source = field.path.resolve()
        self.field, self.folder, self.table = field, folder, folder / "stimuli.csv"
        self.scene = (scene or "").strip() or (source.name if source.is_dir() else source.stem)
        self._own = folder / file_stem(self.scene)
        if source in (self._own.resolve(), *self._own.resolve().parents):
            cause = f"would put the stimuli inside the light field {field.path}."
            raise InputError(folder, f"{cause} Choose another --out or --scene.")
        check_writable(self._own)
        self._listed_reference()

    def check_free(self, names: Iterable[str]) -> None:
        """Before a long job, rather than after it."""
        taken = {row.name("stimulus").casefold() for row in self._own_rows()}
        for name in names:
            if name.casefold() in taken or os.path.lexists(self._own / name):
                remedy = "Remove its folder and its row in stimuli.csv, or choose another --out."
                raise InputError(self._own / name, f"is there already. {remedy}")
            taken.add(name.casefold())

    def names_besides(self, views: Sequence[int]) -> frozenset[str] | None:
        """Of all the other views, in the light field and in a copy of its central ones.

        None if a name would stand for different views in those two.
        """
        field = self.field
        others = frozenset(field.whole.names) - {field.pictures[view].name for view in views}
        if field.whole is field:
            return others
        copied = [view_name(view, field.cols) for view in range(len(field))]
        if not set(copied).isdisjoint(field.whole.names):
            return None
        return others | (set(copied) - {copied[view] for view in views})

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A hidden folder, on the disk where the stimuli go."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(".part", ".", self.folder) as folder:
                yield Path(folder)
        except OSError as error:
            message = f"cannot be written ({error.strerror}). Choose another place."
            raise InputError(self.folder, message) from error

    def add(
        self,
        name: str,
        family: str,
        bpp: float | None,
        write: Callable[[Path], None],
        progress: Progress,
    ) -> Path:
        """`write` fills the folder that it is given. The reference is listed with the first."""
        with self.scratch() as scratch:
            write(scratch / "made")
            with FileLock(self.folder / ".stimuli.lock"):  # several commands may run at once
                self.check_free([name])
                if not self._listed_reference():
                    self._add_reference(scratch / REFERENCE, progress)
                self._list(name, family, self._moved(scratch / "made", name), bpp)
        return self._own / name

    def _add_reference(self, scratch: Path, progress: Progress) -> None:
        field, path = self.field, self.field.path
        if field.whole is not field:  # copied, so that what reads the table needs no --central
            self.check_free([REFERENCE])
            views = enumerate(picture.image for picture in field.pictures)
            write_field(scratch, field.shape, field.rig, views, progress, "Copying the reference")
            path = self._moved(scratch, REFERENCE)
        self._list(REFERENCE, REFERENCE, path, None)

    def _moved(self, made: Path, name: str) -> Path:
        self._own.mkdir(exist_ok=True)
        return made.rename(self._own / name)

    def _listed_reference(self) -> bool:
        """InputError if the scene's name stands for another light field."""
        for row in self._own_rows():
            if REFERENCE in (
                row.name("stimulus").casefold(),
                row.cells.get("family", "").casefold(),
            ):
                other = open_scene(row.file("path"))
                if not (isinstance(other, LightField) and _same_views(other, self.field)):
                    raise row.mistake(f"{self.scene} has another reference. Give --scene a name.")
                return True
        return False

    def _rows(self) -> list[Row]:
        return (
            list(read_table(self.table, ("scene", "stimulus", "path")))
            if self.table.exists()
            else []
        )

    def _own_rows(self) -> list[Row]:
        return [row for row in self._rows() if row.name("scene") == self.scene]

    def _list(self, name: str, family: str, path: Path, bpp: float | None) -> None:
        relative = Path(os.path.relpath(path.resolve(), self.folder.resolve())).as_posix()
        new = dict(zip(_COLUMNS, (self.scene, name, family, relative, bpp), strict=True))
        rows = [*(row.cells for row in self._rows()), new]
        header = list(dict.fromkeys([*_COLUMNS, *rows[0]]))  # with the user's own columns
        write_table(self.table, header, ([row.get(key) for key in header] for row in rows))


def _same_views(a: LightField, b: LightField) -> bool:
    if (a.shape, a.size, a.peak) != (b.shape, b.size, b.peak):
        return False
    return all(
        a.pictures[i].image().equals(b.pictures[i].image()) for i in (0, len(a) // 3, a.home)
    )
