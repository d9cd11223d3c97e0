"""Writes a new study file, from a folder of stimuli or a stimuli.csv."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..errors import InputError, PlenoscopeError, first_mistake
from ..formats import NotASceneError, open_scene
from ..formats.pictures import natural_order
from ..image import SUFFIXES
from ..tables import read_table
from ..toml_file import Table
from .methods import REFERENCE
from .settings import Study

Entry = dict[str, Any]  # a stimulus's keys
Scenes = dict[str, list[Entry]]

_REFERENCES = re.compile(r"ref|reference|original|source|gt|ground.?truth", re.I)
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


def find_scenes(source: Path, reference: str | None = None) -> tuple[Scenes, list[str]]:
    """Each scene's reference, followed by its stimuli; and the names of what is no stimulus.

    `reference` is its name in each scene or, for a single scene, its path.
    """
    skipped: list[str] = []
    if source.is_dir() and (source / "stimuli.csv").is_file():
        source = source / "stimuli.csv"
    scenes = _from_folder(source, reference, skipped) if source.is_dir() else _from_table(source)
    if not scenes:
        raise InputError(source, "has no stimuli. Give a stimuli.csv, or a folder of scenes.")
    for name, entries in scenes.items():
        marked = [
            e for e in entries if _is_reference(e["name"], reference) or e["family"] == REFERENCE
        ]
        found = [entry["path"] for entry in marked]
        found = found or _references_in(entries[0]["path"].parent, reference)
        if reference and len(scenes) == 1 and not found and Path(reference).exists():
            found = [Path(reference)]
        if len(found) != 1:
            count = f"{len(found)} references" if found else "no reference"
            raise InputError(source, f"the scene {name} has {count}. Name it with --ref.")
        rest = [e for e in entries if e not in marked and e["path"].resolve() != found[0].resolve()]
        entries[:] = [{"path": found[0]}, *rest]
    return scenes, skipped


def _is_reference(name: str, given: str | None) -> bool:
    return name.casefold() == given.casefold() if given else bool(_REFERENCES.fullmatch(name))


def _children(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*"), key=lambda path: natural_order(path.name))


def _name(path: Path) -> str:
    return path.name if path.is_dir() else path.stem


def _references_in(folder: Path, given: str | None) -> list[Path]:
    return [path for path in _children(folder) if _is_reference(_name(path), given)]


def _from_folder(source: Path, reference: str | None, skipped: list[str]) -> Scenes:
    """The folder is one scene if it holds the reference; otherwise its folders are the scenes."""
    lone = _references_in(source, reference) or (reference and Path(reference).exists())
    scenes: Scenes = {}
    for folder in [source] if lone else filter(Path.is_dir, _children(source)):
        # Beside light fields or splats, a lone picture is a preview.
        only_pictures = all(
            path.suffix.lower() in SUFFIXES for path in _references_in(folder, reference)
        )
        for path in _children(folder):
            try:
                is_scene = (only_pictures or path.suffix.lower() not in SUFFIXES) and open_scene(
                    path
                )
            except NotASceneError:
                is_scene = False
            if not is_scene:
                skipped.append(path.name)
                continue
            family = re.sub(r"[-_ .]+[^-_ ]*\d[^-_ ]*$", "", _name(path))  # less its level
            entry = {"name": _name(path), "path": path, "family": family}
            scenes.setdefault(folder.resolve().name, []).append(entry)
    return scenes


def _from_table(source: Path) -> Scenes:
    scenes: Scenes = {}
    for row in read_table(source, ("scene", "stimulus", "path")):
        path = source.parent / row.text("path").replace("\\", "/")
        family = row.cells.get("family", "")
        family = REFERENCE if family.casefold() == REFERENCE else family
        entry = {"name": row.name("stimulus"), "path": path, "family": family}
        scenes.setdefault(row.name("scene"), []).append(entry | {"bpp": row.number("bpp")})
    return scenes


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
