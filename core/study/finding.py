"""Finds each scene's reference and stimuli, in a folder or a stimuli.csv."""

import re
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..formats import NotASceneError, open_scene
from ..formats.pictures import natural_order
from ..formats.settings import UnknownError
from ..image import SUFFIXES
from ..tables import read_table
from .methods import REFERENCE

Entry = dict[str, Any]  # a stimulus's keys
Scenes = dict[str, list[Entry]]

_REFERENCES = re.compile(r"ref|reference|original|source|gt|ground.?truth", re.I)


def find_scenes(source: Path, reference: str | None = None) -> tuple[Scenes, list[str]]:
    """Each scene's reference, followed by its stimuli; and the names of what is no stimulus.

    `reference` is its name in each scene or, for a single scene, its path.
    """
    skipped: list[str] = []
    if source.is_dir() and (source / "stimuli.csv").is_file():
        source = source / "stimuli.csv"
    scenes = _from_folder(source, reference, skipped) if source.is_dir() else listed_scenes(source)
    if not scenes:
        raise InputError(source, "has no stimuli. Give a stimuli.csv, or a folder of scenes.")
    check_reference(source, scenes, reference)
    for name, entries in scenes.items():
        own, rest = with_reference(source, name, entries, reference)
        entries[:] = [{"path": own}, *(e for e in rest if e["path"].resolve() != own.resolve())]
    return scenes, skipped


def check_reference(source: Path, scenes: Scenes, given: str | None) -> None:
    if given and len(scenes) > 1 and len(Path(given).parts) > 1:
        raise InputError(source, "has several scenes. Give --ref the name that each has for it.")


def with_reference(
    source: Path, scene: str, entries: list[Entry], given: str | None
) -> tuple[Path, list[Entry]]:
    """A scene's reference and its other entries. `given` is the reference's name, or its path."""
    marked = [entry for entry in entries if entry["family"] == REFERENCE]
    beside = next((e["path"].parent for e in entries if e["path"].parent.is_dir()), source.parent)
    found, named = [], []
    # The plainest sign wins, so that a stimulus that is called "source" stays one.
    for name in (given,) if given else (REFERENCE, None):
        named = [entry for entry in entries if _is_reference(entry["name"], name)]
        named = named if given else marked or named
        if found := [entry["path"] for entry in named] or _references_in(beside, name):
            break
    if given and not found and Path(given).exists():
        found = [Path(given)]
    if len(found) != 1:
        count = f"{len(found)} references" if found else "no reference"
        raise InputError(source, f"the scene {scene} has {count}. Name it with --ref.")
    return found[0], [entry for entry in entries if entry not in (*marked, *named)]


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
            is_preview = not only_pictures and path.suffix.lower() in SUFFIXES
            if is_preview or not _is_scene(path):
                skipped.append(path.name)
                continue
            family = re.sub(r"[-_ .]+[^-_ ]*\d[^-_ ]*$", "", _name(path))  # less its level
            entry = {"name": _name(path), "path": path, "family": family}
            scenes.setdefault(folder.resolve().name, []).append(entry)
    return scenes


def _is_scene(path: Path) -> bool:
    try:
        open_scene(path)
    except NotASceneError:
        return False
    except UnknownError:
        pass  # such as a raw video's size, which its reference may give
    return True


def listed_scenes(source: Path, rates: bool = True) -> Scenes:
    scenes: Scenes = {}
    for row in read_table(source, ("scene", "stimulus", "path")):
        path = row.file("path")
        family = row.cells.get("family", "")
        family = REFERENCE if family.casefold() == REFERENCE else family
        entry = {"name": row.name("stimulus"), "path": path, "family": family}
        scenes.setdefault(row.name("scene"), []).append(
            entry | {"bpp": row.number("bpp") if rates else None}
        )
    return scenes
