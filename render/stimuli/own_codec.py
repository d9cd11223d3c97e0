"""Runs the user's own encoder and decoder, from the argument lists in a TOML file."""

import re
import subprocess
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from shutil import rmtree
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ...core.errors import InputError
from ...core.files import file_stem, write_bytes
from ...core.formats.fields.pgx import read_plane
from ...core.light_field import LightField
from ...core.paths import serpentine
from ...core.progress import Progress
from ...core.toml_file import ANY_CASE, Table, TomlFile
from .field_folder import LazyView
from .planes import CODING, padded, to_planes, to_view

_BLANK = re.compile(r"\{(\w+)\}")
_BLANKS: tuple[str, ...] = (
    "input",
    "bitstream",
    "output",
    "setting",
    "width",
    "height",
    "rows",
    "cols",
    "views",
)


class _Recipe(Table):
    format: Annotated[Literal["yuv", "pgx"], ANY_CASE]
    suffix: str = Field(".bin", pattern=r"^\.\w+$")
    settings: tuple[int | float, int | float]
    encode: list[str] = Field(min_length=1)
    decode: list[str] = Field(min_length=1)


class OwnCodec:
    """Named after its file. The programs run in that file's folder, and write into `scratch`."""

    def __init__(self, file: Path, field: LightField, scratch: Path) -> None:
        toml = TomlFile(file)
        self._recipe = recipe = toml.read(_Recipe)
        blanks = (
            ((stage,), f"{{{name}}} is none of {', '.join(_BLANKS)}")
            for stage in ("encode", "decode")
            for name in _BLANK.findall(" ".join(getattr(recipe, stage)))
            if name not in _BLANKS or (stage, name) == ("decode", "setting")
        )
        if wrong := list(blanks):
            raise toml.mistakes(wrong)
        self.field, self.name, self.suffix = field, file_stem(file.stem), recipe.suffix
        self.settings: tuple[float, float] = min(recipe.settings), max(recipe.settings)
        self.whole = all(isinstance(end, int) for end in recipe.settings)
        self._file, self._scratch, self._is_video = file, scratch.absolute(), recipe.format == "yuv"
        self._size = padded(field.size) if self._is_video else field.size
        self._bitstream = self._scratch / f"views{recipe.suffix}"
        self._output = self._scratch / ("output.yuv" if self._is_video else "output")

    def encode(self, setting: float, progress: Progress) -> bytes:
        progress(stage := f"Coding with {self.name} at {setting:g}", 0, 2)
        self._bitstream.unlink(missing_ok=True)
        self._run(self._recipe.encode, f"{setting:.10g}")
        if not (self._bitstream.is_file() and (bitstream := self._bitstream.read_bytes())):
            raise InputError(self._file, "its encoder wrote nothing to {bitstream}. Check encode.")
        progress(stage, 2, 2)
        return bitstream

    def decode(self, bitstream: bytes) -> Iterator[LazyView]:
        write_bytes(self._bitstream, bitstream)
        if self._is_video:
            self._output.unlink(missing_ok=True)
        else:
            rmtree(self._output, ignore_errors=True)
            for channel in "012":
                (self._output / channel).mkdir(parents=True)
        self._run(self._recipe.decode)
        length = self._output.stat().st_size if self._output.exists() else 0
        if self._is_video and length != self._input.stat().st_size:
            raise self._not_as_given()
        for place, view in enumerate(serpentine(*self.field.shape)):
            yield view, partial(to_view, self.field, self._decoded(place, view))

    def _decoded(self, place: int, view: int) -> list[np.ndarray]:
        shape = self._size[::-1]
        if self._is_video:
            count = 3 * shape[0] * shape[1]
            planes = [
                *np.fromfile(self._output, "<u2", count, offset=2 * count * place).reshape(
                    3, *shape
                )
            ]
        else:
            read = [read_plane(file) for file in self._pgx_files(self._output, view)]
            planes = [plane for plane, peak in read if (plane.shape, peak) == (shape, CODING.peak)]
        if len(planes) < 3 or np.max(planes) > CODING.peak:
            raise self._not_as_given()
        return planes

    def _not_as_given(self) -> InputError:
        wanted = "{} views of {}x{} in 10-bit 4:4:4".format(len(self.field), *self._size)
        return InputError(self._file, f"its decoder did not write {wanted}. Check decode.")

    def _pgx_files(self, folder: Path, view: int) -> list[Path]:
        row, col = divmod(view, self.field.cols)
        return [folder / channel / f"{col:03d}_{row:03d}.pgx" for channel in "012"]

    @cached_property
    def _input(self) -> Path:
        order = serpentine(*self.field.shape)
        if self._is_video:
            with (path := self._scratch / "input.yuv").open("wb") as file:
                for view in order:
                    file.write(to_planes(self.field, view, self._size).astype("<u2").tobytes())
            return path
        path, header = self._scratch / "input", "PG ML +10 {} {}\n".format(*self._size).encode()
        for view in order:
            planes = to_planes(self.field, view, self._size).astype(">u2")
            for name, plane in zip(self._pgx_files(path, view), planes, strict=True):
                write_bytes(name, header + plane.tobytes())
        return path

    def _run(self, arguments: list[str], setting: str = "") -> None:
        places = self._input, self._bitstream, self._output
        numbers = *self._size, *self.field.shape, len(self.field)
        values = dict(zip(_BLANKS, map(str, (*places, setting, *numbers)), strict=True))
        command = [_BLANK.sub(lambda blank: values[blank[1]], own) for own in arguments]
        try:
            subprocess.run(
                command,
                cwd=self._file.parent,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                check=True,
            )
        except OSError as error:
            cause = f"{command[0]} cannot be run ({error.strerror})."
            raise InputError(self._file, f"{cause} Give its path.") from error
        except subprocess.CalledProcessError as error:
            cause = f"{command[0]} ended with status {error.returncode}. Its last words:"
            raise InputError(self._file, f"{cause}\n{error.stdout[-800:].strip()}") from error
