"""`scene.toml`: what a scene's files cannot say about themselves."""

import hashlib
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from platformdirs import user_config_path
from pydantic import BeforeValidator, Field, ValidationError, model_validator

from ..camera import MAX_SIDE
from ..errors import InputError, first_mistake
from ..files import read_text, write_bytes
from ..light_field import Direction
from ..toml_file import ANY_CASE, Table, TomlFile

NAME = "scene.toml"


def _split(value: object) -> object:
    """So that 625x434 and 0, -1, 0 can be typed."""
    return (
        re.split(r"\s*[x×,]\s*|\s+", value.strip(" []").lower())
        if isinstance(value, str)
        else value
    )


_Side = Annotated[int, Field(ge=1, le=MAX_SIDE)]
_Size = Annotated[tuple[_Side, _Side] | None, BeforeValidator(_split)]
_Count = Annotated[int | None, Field(ge=1, le=100_000)]
_Layout = Literal["pictures", "raster", "serpentine", "mosaic", "quilt", "lenslet"]


class GridSettings(Table):
    first: Annotated[Direction, ANY_CASE]
    second: Annotated[Direction, ANY_CASE]

    @model_validator(mode="after")
    def _crossed(self) -> Self:
        if (self.first in ("left", "right")) == (self.second in ("left", "right")):
            raise ValueError("one of first and second must be left or right, the other up or down")
        return self


class RigSettings(Table):
    focal: float | None = Field(None, gt=0)
    baseline: float | None = Field(None, gt=0)
    shift: float | None = None
    origin: tuple[float, float] | None = None


class Settings(Table):
    """Content hashes cover those that are not None, so None stays every default."""

    bits: int | None = Field(None, ge=1, le=16)
    layout: Annotated[_Layout | None, ANY_CASE] = None
    rows: _Count = None
    cols: _Count = None
    size: _Size = None
    crop: _Size = None
    pixel_format: Annotated[str | None, ANY_CASE] = None
    matrix: Annotated[Literal["bt709", "bt601"] | None, ANY_CASE] = None
    range: Annotated[Literal["full", "limited"] | None, ANY_CASE] = None
    grid: GridSettings | None = None
    rig: RigSettings | None = None
    photos: str | None = None
    reduce: float | None = Field(None, ge=1, le=64)
    hold_out: int | None = Field(None, ge=2)
    turn: Annotated[Literal["x", "y", "z"] | None, ANY_CASE] = None
    up: Annotated[tuple[float, float, float] | None, BeforeValidator(_split)] = None
    antialiased: bool | None = None
    aligned: bool | None = None

    @model_validator(mode="after")
    def _has_direction(self) -> Self:
        if self.up is not None and not any(self.up):
            raise ValueError("up must not be 0, 0, 0")
        return self


class _File(Settings):
    file: dict[str, Settings] = Field(default_factory=dict)  # by name, for scenes of one file


class UnknownError(InputError):
    """A scene that opens once the user has said something that its files do not."""

    def __init__(self, scene: Path, cause: str, **examples: object) -> None:
        self.scene, self.cause, self.examples = scene, cause, examples
        flags = " ".join(f"--set {key}={value}" for key, value in examples.items())
        super().__init__(scene, f"{cause} Say it once, as in: plenoscope info SCENE {flags}")


def read_settings(scene: Path) -> Settings:
    """A folder's own, or for a file its folder's and then those under its name."""
    folder, found = _folder(scene), {}
    for path in (folder / NAME, _spare(folder)):
        if path.is_file():
            whole = TomlFile(path).read(_File)
            own = whole.file.get(scene.name) if scene != folder else None
            found |= whole.model_dump(exclude_none=True, exclude={"file"})
            found |= own.model_dump(exclude_none=True) if own else {}
    return Settings.model_validate(found)


def remember(scene: Path, answers: Mapping[str, str]) -> Path:
    """Writes settings such as `grid.first`, and removes the empty ones. Returns the file."""
    import tomlkit

    folder = _folder(scene)
    read_settings(scene)  # so that a mistake in the file is told with its line
    spare = _spare(folder)
    for path in (spare,) if spare.exists() else (folder / NAME, spare):
        document = tomlkit.parse(read_text(path) if path.exists() else "")
        for key, text in answers.items():
            place = [*["file", scene.name] * (scene != folder), *key.strip().lower().split(".")]
            _put(document, place, _typed(text.strip()))
        try:
            _File.model_validate(document.unwrap())
        except ValidationError as error:
            raise InputError(
                scene, f"cannot have that setting ({first_mistake(error)})."
            ) from error
        try:
            write_bytes(path, tomlkit.dumps(document).encode())
            return path
        except InputError:
            if path == spare:
                raise
    raise AssertionError


def _put(table: Any, place: Sequence[str], value: object) -> None:
    import tomlkit

    first, *rest = place
    key = next((key for key in table if key.lower().replace("-", "_") == first), first)
    if rest and not isinstance(table.get(key), dict):
        table[key] = tomlkit.table()
    if rest:
        _put(table[key], rest, value)
    if (not table[key]) if rest else value == "":
        table.pop(key, None)
    elif not rest:
        table[key] = value


def _typed(text: str) -> object:
    try:
        value = tomllib.loads(f"v = {text}")["v"]
    except tomllib.TOMLDecodeError:
        return text
    return value if isinstance(value, int | float | list | str) else text


def _folder(scene: Path) -> Path:
    return scene if scene.is_dir() else scene.parent


def _spare(folder: Path) -> Path:
    """Where the settings of a read-only folder are kept."""
    name = hashlib.sha256(bytes(folder.resolve())).hexdigest()[:24]
    return user_config_path("plenoscope") / "scenes" / f"{name}.toml"
