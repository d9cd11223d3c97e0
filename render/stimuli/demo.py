"""Keeps the demo's folder: a still life as a light field, and four imperfect versions of it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from ...core.errors import InputError
from ...core.files import read_bytes, write_bytes
from ..engine import Engine

_VERSION = 2  # raise it when the pictures change, so that older demos are rebuilt
_MARKER = ".plenoscope-demo.json"
_REFERENCE = "reference"
_TESTS = {  # with their families
    "interpolated": "interpolation",
    "x265": "coding",
    "splats.ply": "splats",
    "splats-damaged.ply": "splats",
}
_RESULTS = ("views.csv", "pooled.csv", "report.html", "screenshot.png", "study.toml")
_STUDY = """\
# Cut down to two minutes. `plenoscope study new` writes a file that explains every setting.
title = "Demo study"
method = "dscs+pc"
modes = ["passive", "interactive"]

[plan]
training = 0
opening = 0

[pairs]
cap = 2

[timing]
min_viewing = 2

[viewing]
rate = 15
crop = [620, 480]  # so that two fit a small laptop's screen

[text]
consent = ""

[[scene]]
name = "still-life"
reference = "reference"
"""
_STIMULUS = '\n[[scene.stimulus]]\nname = "{}"\npath = "{}"\nfamily = "{}"\n'


@dataclass(frozen=True)
class Demo:
    reference: Path
    tests: tuple[Path, ...]  # interpolated (only with OpenGL), x265, splats, damaged splats
    study: Path


class _Marker(BaseModel):
    """Written empty before the first file, to claim the names, and in full after the last."""

    recipe: tuple[int, int, int] | None = None  # version, width, views a side
    sizes: dict[str, int] = {}  # bytes, by path within the folder


def build_demo(
    folder: Path,
    engine: Engine,
    progress: Callable[[str, int, int], None],
    width: int = 720,
    side: int = 7,
) -> Demo:
    """Build it in `folder`, unless it is there already. It has `side` x `side` views.

    `progress` gets the stage's label, and how many of its steps are done out of how many.
    """
    recipe, marker = (_VERSION, width, side), _read_marker(folder)
    complete = marker and marker.recipe == recipe and marker.sizes.keys() <= _sizes(folder).keys()
    if not complete:
        _refuse_to_overwrite(folder, marker)
        write_bytes(folder / _MARKER, _Marker().model_dump_json().encode())
        _build(folder, engine, progress, width, side)
        marker = _Marker(recipe=recipe, sizes=_sizes(folder))
        write_bytes(folder / _MARKER, marker.model_dump_json().encode())
    tests = tuple(test for name in _TESTS if (test := folder / name).exists())
    if not (study := folder / "study.toml").exists():  # which may have been edited and run
        stimuli = (_STIMULUS.format(test.stem, test.name, _TESTS[test.name]) for test in tests)
        write_bytes(study, "".join([_STUDY, *stimuli]).encode())
    return Demo(folder / _REFERENCE, tests, study)


def _build(
    folder: Path, engine: Engine, progress: Callable[[str, int, int], None], width: int, side: int
) -> None:
    from .demo_scenes import make_scenes  # slow to import, and needed once

    make_scenes([folder / name for name in (_REFERENCE, *_TESTS)], engine, progress, width, side)


def _read_marker(folder: Path) -> _Marker | None:
    if not os.path.lexists(path := folder / _MARKER):
        return None
    try:
        return _Marker.model_validate_json(read_bytes(path))
    except ValidationError as error:
        raise _in_the_way(path) from error


def _sizes(folder: Path) -> dict[str, int]:
    """Of the files at and under the demo's names."""
    tops = [folder / name for name in (_REFERENCE, *_TESTS)]
    paths = [path for top in tops for path in (top, *top.glob("[!.]*")) if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.stat().st_size for path in paths}


def _refuse_to_overwrite(folder: Path, marker: _Marker | None) -> None:
    if marker is None:
        foreign = [
            name for name in (_REFERENCE, *_TESTS, *_RESULTS) if os.path.lexists(folder / name)
        ]
    elif marker.recipe:  # a finished demo may have been added to or edited since
        foreign = [name for name, size in _sizes(folder).items() if marker.sizes.get(name) != size]
    else:
        foreign = []
    if foreign:
        raise _in_the_way(folder / foreign[0])


def _in_the_way(path: Path) -> InputError:
    message = "is in the demo's way, and the demo did not write it."
    return InputError(path, f"{message} Move it, or choose another folder.")
