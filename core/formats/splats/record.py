"""The comment in which a PLY file of ours says what its splats were fitted to."""

import json
import os
import re
from pathlib import Path

from pydantic import BaseModel, Field

from ...splats import Splats

_COMMENT = re.compile(r"^comment plenoscope (\{.*\})\s*$", re.M)


class Record(BaseModel):
    capture: str = ""  # relative to the file's folder
    photos: str = ""  # the capture's folder of them, if not the usual one
    reduce: float = Field(default=1, ge=1)
    held_out: list[str] | None = None
    rig: tuple[float, float, float] | None = None


def read_record(header: str) -> Record:
    found = _COMMENT.search(header)
    return Record.model_validate_json(found[1]) if found else Record()


def comments(splats: Splats, file: Path) -> list[str]:
    record = Record(rig=splats.rig)
    if (training := splats.training) and training.held_out is not None:
        record.held_out = sorted(training.held_out)
    if training and (capture := training.capture):
        place = os.path.relpath(capture.path.resolve(), file.parent.resolve())
        record.capture, (record.photos, record.reduce) = Path(place).as_posix(), capture.read_as
    said = record.model_dump(exclude_defaults=True)
    return [f"comment plenoscope {json.dumps(said)}"] if said else []  # all ASCII, on one line
