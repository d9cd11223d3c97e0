"""The output of Inria's code, gsplat's trainer, nerfstudio and `fit`, and folders of checkpoints.

Each gives its newest splats, moved into the frame of its capture, with its held-out views.
"""

import ast
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from ..capture import Capture
from ..errors import InputError
from ..files import read_text
from ..paths import Track, stored_track
from ..splats import Splats, Training
from . import captures, splats
from .captures import photos
from .gsplat_frame import normalisation
from .source import Source, parsing, read_json
from .splats.ply_header import open_ply
from .splats.record import read_record

WIDEST = 1600  # pixels; Inria's code and nerfstudio reduce wider photos unless told not to
_SETTINGS = ("cfg_args", "cfg.yml", "config.yml", "dataparser_transforms.json")


@dataclass(frozen=True)
class _Run:
    trainer: str
    saved: Iterable[Path]  # its splats, at every step
    data: str  # its capture's path, on the machine that trained it
    held_out: Callable[[Capture], Iterable[str | None]]
    # The photos' folder and how much they were reduced, given the model's width.
    photos: Callable[[int], tuple[str, float]]
    # (4, 4) from the splats' frame to the capture's, or None if they share one.
    frame: Callable[[Splats, Capture], np.ndarray] | None = None
    antialiased: bool = False
    notes: tuple[str, ...] = ()
    listed: frozenset[str] | None = None  # the held-out views, if it names them itself


def read(source: Source) -> Splats | None:
    return _newest(source, run) if (run := _recognised(source)) else None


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


def _newest(source: Source, run: _Run) -> Splats:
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
        notes.append(f"its photos were not found at {run.data}; --ref names them")
    held_out = frozenset(filter(None, run.held_out(capture))) if capture else run.listed
    cameras = stored_track(capture) if capture else _own_cameras(source)
    return replace(
        found,
        path=source.path,
        parts=(*found.files, *filter(None, map(source.named, _SETTINGS))),
        notes=tuple(notes),
        antialiased=found.antialiased or run.antialiased,
        training=Training(capture, cameras, held_out),
    )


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
    if not (run := _recognised(source)):
        return None
    capture = _capture(source, run)
    if track := stored_track(capture) if capture else _own_cameras(source):
        return track
    raise InputError(
        source.path, f"keeps no cameras, and {run.data} is not here. Name the capture."
    )


def _recognised(source: Source) -> _Run | None:
    folder = source.path
    if not folder.is_dir():
        return _ours(folder) if source.suffix == ".ply" else None
    if (folder / "point_cloud").is_dir() and any(folder.glob("point_cloud/iteration_*")):
        return _inria(folder)
    if source.named("cfg.yml") and any((folder / name).is_dir() for name in ("ckpts", "ply")):
        return _gsplat(folder, _yaml(folder / "cfg.yml"))
    if source.named("config.yml") and source.named("dataparser_transforms.json"):
        return _nerfstudio(folder, _yaml(folder / "config.yml"))
    return None


def _ours(file: Path) -> _Run | None:
    record = read_record(open_ply(file).header)
    if not record.capture and record.held_out is None:
        return None
    sized = record.photos, record.reduce
    listed = frozenset(record.held_out or ())
    return _Run("fit", [file], record.capture, lambda _: listed, lambda _: sized, listed=listed)


def _inria(folder: Path) -> _Run:
    options = _namespace(folder / "cfg_args") if (folder / "cfg_args").exists() else {}

    def held_out(capture: Capture) -> Iterable[str | None]:
        if options.get("eval"):
            return capture.held_out or capture.listed[::8]
        return [name for name in capture.held_out if name.startswith("val/")]  # it never loads them

    def shrunk(width: int) -> tuple[str, float]:
        name, asked = options.get("images") or "images", options.get("resolution", -1)
        width //= int(reduced[1]) if (reduced := re.search(r"_(\d+)$", name)) else 1
        return name, asked if asked in (1, 2, 4, 8) else max(
            1, width / (asked if asked > 0 else WIDEST)
        )

    notes = ("it was trained over white, and is drawn over black",) * bool(
        options.get("white_background")
    )
    saved, data = folder.glob("point_cloud/iteration_*/point_cloud.ply"), options.get("source_path")
    mip = bool(options.get("antialiasing"))
    return _Run("Inria's code", saved, data or "", held_out, shrunk, None, mip, notes)


def _gsplat(folder: Path, options: dict[str, Any]) -> _Run:
    factor, every = int(options.get("data_factor", 1)), int(options.get("test_every", 8))
    return _Run(
        "gsplat",
        [*folder.glob("ckpts/*.pt"), *folder.glob("ply/*.ply")],
        _path(options.get("data_dir")),
        lambda capture: capture.listed[::every],
        lambda _: (f"images_{factor}" if factor > 1 else "images", 1),
        normalisation if options.get("normalize_world_space", "true").lower() == "true" else None,
        options.get("antialiased", "").lower() == "true",
    )


def _nerfstudio(folder: Path, options: dict[str, Any]) -> _Run:
    manager = options["pipeline"]["datamanager"]
    parser, saved = manager["dataparser"], read_json(folder / "dataparser_transforms.json")

    def frame(_: Splats, capture: Capture) -> np.ndarray:
        forward = np.vstack([saved["scale"] * np.array(saved["transform"], float), [0, 0, 0, 1]])
        return capture.from_colmap @ np.linalg.inv(forward)

    def held_out(capture: Capture) -> Iterable[str | None]:
        names, mode = capture.listed, parser.get("eval_mode", "fraction")
        if "colmap_path" in parser:  # the parser that counts by COLMAP's ids, and takes a list
            names = capture.numbered
            if (file := capture.path / "train_list.txt").is_file():
                trained = {Path(line.strip()).stem for line in read_text(file).splitlines()}
                return [name for name in names if name and Path(name).name not in trained]
        if capture.held_out or mode == "all":
            return capture.held_out
        if mode == "interval":
            return names[:: int(parser.get("eval_interval", 8))]
        if mode == "filename":
            return [name for name in names if name and "train" not in name]
        count = math.ceil(len(names) * float(parser.get("train_split_fraction", 0.9)))
        trained = set(np.linspace(0, len(names) - 1, count, dtype=int).tolist())
        return [name for i, name in enumerate(names) if i not in trained]

    def shrunk(width: int) -> tuple[str, float]:
        asked = parser.get("downscale_factor", "")
        factor = (
            int(asked) if asked.isdecimal() else 2 ** max(0, math.ceil(math.log2(width / WIDEST)))
        )
        return f"images_{factor}" if factor > 1 else "images", 1

    places = (_path(table.get("data")) for table in (options, manager, parser))
    return _Run(
        "nerfstudio",
        [*folder.glob("nerfstudio_models/*.ckpt")]
        or [*folder.glob("*.ply"), *folder.glob("*/*.ply")],
        next(filter(None, places), ""),
        held_out,
        shrunk,
        frame,
        options["pipeline"].get("model", {}).get("rasterize_mode") == "antialiased",
    )


def _capture(source: Source, run: _Run) -> Capture | None:
    """Where the run says or, since runs get moved, by the end of that path near the run.

    A capture that is given as the reference stands in for those.
    """
    told, folder = PureWindowsPath(run.data), source.path.resolve()
    parts = told.parts[1:] if told.anchor else told.parts
    tails = [Path(*parts[i:]) for i in range(len(parts))]
    places = [Path(run.data)] * Path(run.data).is_absolute()
    places += [folder.parent / run.data] * bool(run.data and folder.is_file())
    places += [above / tail for tail in tails for above in (folder, *folder.parents[:5])]
    for place in [source.like.path] if isinstance(source.like, Capture) else places:
        is_run = place.exists() and (place.resolve() == folder or _recognised(Source(place)))
        if place.exists() and not is_run and (model := captures.read_model(Source(place))):
            lens = model.shots[0].lens
            side = max(lens.width, lens.height) if run.trainer == "nerfstudio" else lens.width
            try:
                return photos.capture(Source(place), model, *run.photos(side))
            except InputError:
                continue
    return None


def _own_cameras(source: Source) -> Track | None:
    file = source.named("cameras.json")
    return captures.read_cameras(Source(file)) if file else None


def _step(file: Path, folder: Path) -> int:
    numbers = re.findall(r"\d+", file.relative_to(folder).as_posix())
    return int(numbers[0]) if numbers else 0


def _namespace(file: Path) -> dict[str, Any]:
    """The plain values in the repr of an argparse.Namespace. It is parsed, and never run."""
    found = {}
    try:
        call = ast.parse(read_text(file).strip(), mode="eval").body
    except (SyntaxError, MemoryError) as error:
        raise InputError(file, "is not what the trainer wrote. Restore or remove it.") from error
    for keyword in getattr(call, "keywords", ()):
        match keyword.value:
            case ast.Constant(value):
                found[keyword.arg] = value
            case ast.UnaryOp(ast.USub(), ast.Constant(int(value))):
                found[keyword.arg] = -value
    return found


def _yaml(file: Path) -> dict[str, Any]:
    """Only text, lists and tables; the Python objects that it names are not made."""
    import yaml

    try:
        return dict(yaml.load(read_text(file), yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise InputError(file, "is not what the trainer wrote. Restore it.") from error


def _path(value: str | list[str] | None) -> str:
    """YAML holds a pathlib path as the list of its parts."""
    text = str(Path(*value)) if isinstance(value, list) else value or ""
    return "" if text in ("null", ".") else text
