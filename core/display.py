"""Display profiles: what was measured of a monitor and its room, and its colour correction."""

import datetime
import math
from pathlib import Path
from typing import Literal, Self

from platformdirs import user_config_path
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from .errors import InputError, first_mistake
from .files import file_stem, read_bytes, write_bytes
from .fingerprint import file_hash


class DisplayProfile(BaseModel):
    """A reading that was not taken is None."""

    model_config = ConfigDict(allow_inf_nan=False)

    format: Literal[1] = 1
    name: str = Field(min_length=1)
    date: datetime.date
    screen: str = ""  # its maker, model and connector
    width: int = Field(gt=0)  # device pixels
    height: int = Field(gt=0)
    refresh_hz: float = Field(gt=0)
    vsync: bool = False
    bits_requested: int = 10
    bits_granted: int = 8
    width_mm: float | None = Field(None, gt=0)  # of the picture area
    distance_mm: float | None = Field(None, gt=0)
    black: float | None = Field(None, ge=0)  # cd/m²
    peak: float | None = Field(None, gt=0)
    gamma: float | None = Field(None, gt=0)
    white_x: float | None = Field(None, gt=0, lt=1)  # CIE 1931
    white_y: float | None = Field(None, gt=0, lt=1)
    ambient_lux: float | None = Field(None, ge=0)
    correction: str = ""  # the name of an ICC profile or .cube file beside this one
    correction_hash: str = ""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.peak is not None and (self.black or 0) >= self.peak:
            raise ValueError("the black level must be below the peak")
        return self

    @property
    def pixels_per_degree(self) -> float | None:
        """At the screen's centre."""
        if not (self.width_mm and self.distance_mm):
            return None
        return 1 / math.degrees(2 * math.atan(self.width_mm / self.width / 2 / self.distance_mm))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(read_bytes(path).removeprefix(b"\xef\xbb\xbf"))
        except ValidationError as error:
            message = f"not a display profile of this release ({first_mistake(error)})."
            raise InputError(path, f"{message} Make one with `plenoscope calibrate`.") from error

    def save(self, path: Path, correction: Path | None = None) -> None:
        """The correction is copied beside it, so that it cannot change unnoticed."""
        saved = self.model_copy(update={"correction": "", "correction_hash": ""})
        if correction:
            saved.correction_hash = file_hash(correction)
            tag = saved.correction_hash[:12]
            saved.correction = f"{correction.stem.removesuffix(f'-{tag}')}-{tag}{correction.suffix}"
            write_bytes(path.with_name(saved.correction), read_bytes(correction))
        write_bytes(path, saved.model_dump_json(indent=1).encode())

    def correction_beside(self, path: Path) -> Path | None:
        """The correction's file, given the profile's own."""
        if not self.correction:
            return None
        file = path.with_name(Path(self.correction).name)
        if file_hash(file) != self.correction_hash:
            raise InputError(file, "has changed since it was calibrated. Calibrate again.")
        return file


def profile_path(name: str) -> Path:
    """A saved profile's file, from its name or from a path to one."""
    if name.lower().endswith(".json"):
        return Path(name)
    return user_config_path("plenoscope") / "displays" / f"{file_stem(name)}.json"


def saved_profiles() -> list[Path]:
    """The newest first."""
    files = profile_path("x").parent.glob("[!.]*.json")
    return sorted(files, key=lambda file: -file.stat().st_mtime)
