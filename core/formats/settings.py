"""`scene.toml`: what a folder's pictures cannot say about themselves."""

import tomllib
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ..errors import InputError, first_mistake
from ..files import read_bytes
from ..light_field import Direction


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _any_letter_case(cls, table: object) -> object:
        if not isinstance(table, dict):
            return table
        return {key.lower(): v.lower() if isinstance(v, str) else v for key, v in table.items()}


class GridSettings(_Table):
    first: Direction
    second: Direction

    @model_validator(mode="after")
    def _crossed(self) -> Self:
        if (self.first in ("left", "right")) == (self.second in ("left", "right")):
            raise ValueError("one of first and second must be left or right, the other up or down")
        return self


class RigSettings(_Table):
    focal: float | None = Field(None, gt=0)
    baseline: float | None = Field(None, gt=0)
    shift: float | None = None


class Settings(_Table):
    bits: int | None = Field(None, ge=1, le=16)
    grid: GridSettings | None = None
    rig: RigSettings | None = None


def read_settings(folder: Path) -> Settings:
    path = folder / "scene.toml"
    try:
        text = read_bytes(path).decode("utf-8-sig") if path.exists() else ""
        return Settings.model_validate(tomllib.loads(text))
    except ValidationError as error:
        raise InputError(path, f"{first_mistake(error)}. Correct or remove it.") from error
    except ValueError as error:
        raise InputError(path, f"not TOML in UTF-8 ({error}). Correct it.") from error
