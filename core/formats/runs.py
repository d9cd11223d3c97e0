"""A trainer's output, and folders of checkpoints.

Each gives its newest splats, moved into the frame of its capture, with its held-out views.
"""

import re
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from ..capture import Capture
from ..errors import InputError
from ..paths import Track, stored_track
from ..splats import Splats, Training
from . import captures, splats
from .captures import photos
from .source import Source, parsing
from .trainers import Run, recognised

_SETTINGS = ("cfg_args", "cfg.yml", "config.yml", "dataparser_transforms.json")


def read(source: Source) -> Splats | None:
    return _newest(source, run) if (run := recognised(source)) else None


def read_series(source: Source) -> Splats | None:
    """A folder of splat files whose names differ only in their steps."""
    files = [f for f in source.path.glob("[!.]*[0-9]*") if f.suffix.lower() in splats.SUFFIXES]
    series: dict[str, list[Path]] = {}
    for file in sorted(files):
        series.setdefault(re.sub(r"\d+", "", file.name, count=1), []).append(file)
    if not (files := series.get("step_.ply") or max(series.values(), key=len, default=[])):
        return None
    if len(series) > 1 and len(files) < 2 and "step_.ply" not in series:
        return None
    step, file = max((_step(file, source.path), file) for file in files)
    if step < 100 and "step" not in file.name:  # more likely the parts of a scene, or its rivals
        return None
    found = read(Source(file, source.like)) or splats.read(Source(file))
    assert found
    notes = (*found.notes, f"its newest splats are {file.name}")
    return replace(found, path=source.path, parts=found.files, notes=notes)


def read_nested(source: Source) -> Splats | None:
    """nerfstudio keeps its runs under outputs/experiment/method/time."""
    patterns = ("*/config.yml", "*/*/config.yml", "*/*/*/config.yml")
    runs = sorted(file.parent for pattern in patterns for file in source.path.glob(pattern))
    runs = [run for run in runs if (run / "dataparser_transforms.json").exists()]
    if len({run.parent for run in runs}) > 1:
        raise InputError(source.path, f"holds several experiments. Open one, such as {runs[0]}.")
    found = read(Source(runs[-1], source.like)) if runs else None
    return found and replace(found, path=source.path)


def read_cameras(source: Source) -> Track | None:
    if not (run := recognised(source)):
        return None
    capture = _capture(source, run)
    if track := stored_track(capture) if capture else _own_cameras(run):
        return track
    raise InputError(
        source.path, f"keeps no cameras, and {run.data} is not here. Name the capture."
    )


def _newest(source: Source, run: Run) -> Splats:
    if not (saved := [file for file in run.saved if file == source.path or file.name[0] != "."]):
        raise InputError(source.path, f"is a run of {run.trainer} with no splats yet. Try later.")
    file = max(sorted(saved), key=lambda file: (_step(file, source.path), file.suffix == ".ply"))
    with parsing(file):
        found = splats.read(Source(file))
    assert found
    notes, is_folder = [*found.notes, *run.notes], file != source.path
    if is_folder:
        notes.append(
            f"a run of {run.trainer}; its newest splats are {file.relative_to(source.path)}"
        )
    capture = _capture(source, run)
    if run.frame and capture:
        found = found.moved(run.frame(found, capture))
    if capture is None and (run.data or is_folder):
        where = f" at {run.data}" if run.data else ""
        notes.append(f"its photos were not found{where}; --ref names them")
    held_out = frozenset(filter(None, run.held_out(capture))) if capture else run.listed
    cameras = stored_track(capture) if capture else _own_cameras(run)
    return replace(
        found,
        path=source.path,
        parts=(*found.files, *filter(None, map(Source(run.home).named, _SETTINGS))),
        notes=tuple(notes),
        antialiased=found.antialiased or run.antialiased,
        training=Training(capture, cameras, held_out),
    )


def _capture(source: Source, run: Run) -> Capture | None:
    """Where the run says or, since runs get moved, by the end of that path near the run.

    A capture that is given as the reference stands in for those.
    """
    told, folder = PureWindowsPath(run.data), run.home.resolve()
    parts = told.parts[1:] if told.anchor else told.parts
    tails = [Path(*parts[i:]) for i in range(len(parts))]
    places = [Path(run.data)] * Path(run.data).is_absolute()
    places += [folder.parent / run.data] * bool(run.data and folder.is_file())
    places += [above / tail for tail in tails for above in (folder, *folder.parents[:5])]
    for place in [source.like.path] if isinstance(source.like, Capture) else places:
        is_run = place.exists() and (place.resolve() == folder or recognised(Source(place)))
        if place.exists() and not is_run and (model := captures.read_model(Source(place))):
            lens = model.shots[0].lens
            side = max(lens.width, lens.height) if run.trainer == "nerfstudio" else lens.width
            try:
                return photos.capture(Source(place), model, *run.photos(side))
            except InputError:
                continue
    return None


def _own_cameras(run: Run) -> Track | None:
    file = Source(run.home).named("cameras.json")
    return captures.read_cameras(Source(file)) if file else None


def _step(file: Path, folder: Path) -> int:
    numbers = re.findall(r"\d+", file.relative_to(folder).as_posix())
    return int(numbers[0]) if numbers else 0
