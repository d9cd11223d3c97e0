"""Writes a new study file."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from ..errors import PlenoscopeError, first_mistake
from ..toml_file import Table
from .finding import Scenes
from .settings import Study

_TABLES = ("plan", "pairs", "timing", "viewing", "screen", "text")
_QUESTION = """\
# Questions that the operator asks each observer. Without choices, the answer is free text.
# [[question]]
# name = "expertise"
# text = "Do you work with picture quality?"
# choices = ["no", "yes"]

# A scene also takes: training = true (practice only), cameras (a recorded path), start (a
# camera file), antialiased = true, and a [scene.viewing] table of its own.
"""


def study_text(scenes: Scenes, out: Path, title: str, method: str, modes: Sequence[str]) -> str:
    """Every setting stands in it as a comment, with its default."""
    example = {"name": "a", "reference": "a", "stimulus": {"name": "a", "path": "a"}}
    try:
        study = Study.model_validate({"method": method, "modes": list(modes), "scene": example})
    except ValidationError as error:
        raise PlenoscopeError(f"{first_mistake(error)}.") from error
    lines = [
        "# Remove the # before a setting to change it, then run `plenoscope study check`.",
        "# Paths are relative to this file.",
        "",
        f"title = {_value(title)}",
        f"method = {_value(study.method)}  # dscs+pc, dscs, dsis, acr or pc",
        f"modes = {_value(study.modes)}  # passive, interactive or both",
        "# seed = 1",
    ]
    for name in _TABLES:
        lines += ["", f"[{name}]", *_commented(getattr(study, name))]
    lines += ["", _QUESTION]
    for name, (reference, *stimuli) in scenes.items():
        path = _relative(reference["path"], out)
        lines += ["[[scene]]", f"name = {_value(name)}", f"reference = {_value(path)}", ""]
        for entry in stimuli:
            entry = entry | {"path": _relative(entry["path"], out)}
            keys = [f"{key} = {_value(value)}" for key, value in entry.items() if value is not None]
            lines += ["[[scene.stimulus]]", *keys, ""]
    return "\n".join(lines)


def _commented(table: Table) -> Iterator[str]:
    for key, field in type(table).model_fields.items():
        value = getattr(table, key)
        line = (
            f"# {key} = {_value(field.examples[0] if value is None and field.examples else value)}"
        )
        yield f"{line:<26}  # {field.description}" if field.description else line


def _relative(path: Path, out: Path) -> str:
    # From the real folder, since that is where ".." leads from.
    target = path.parent.resolve() / path.name
    return Path(os.path.relpath(target, out.parent.resolve())).as_posix()


def _value(value: object) -> str:
    """JSON's strings, numbers and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False)
