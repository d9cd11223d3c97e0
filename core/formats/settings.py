"""`scene.toml`: what a folder's pictures cannot say about themselves."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from ..light_field import Direction
from ..toml_file import ANY_CASE, Table, TomlFile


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
    bits: int | None = Field(None, ge=1, le=16)
    grid: GridSettings | None = None
    rig: RigSettings | None = None


def read_settings(folder: Path) -> Settings:
    path = folder / "scene.toml"
    return TomlFile(path).read(Settings) if path.exists() else Settings.model_validate({})
