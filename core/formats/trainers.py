"""What Inria's code, gsplat's trainer, nerfstudio and `fit` record of a run."""

import ast
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..capture import Capture
from ..errors import InputError
from ..files import read_text
from ..splats import Splats
from .gsplat_frame import normalisation
from .source import Source, read_json
from .splats.ply_header import open_ply
from .splats.record import read_record

WIDEST = 1600  # pixels; Inria's code and nerfstudio reduce wider photos unless told not to


@dataclass(frozen=True)
class Run:
    trainer: str
    home: Path  # the folder of its settings, or the file that holds them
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


def recognised(source: Source) -> Run | None:
    folder = source.path
    if not folder.is_dir():
        return _ours(folder) if source.suffix == ".ply" else None
    if (folder / "point_cloud").is_dir() and any(folder.glob("point_cloud/iteration_*")):
        return _inria(folder, folder / "point_cloud")
    if any(folder.glob("iteration_*/point_cloud.ply")):  # that folder itself, or a copy of it
        own = folder.resolve()
        return _inria(own.parent if own.name == "point_cloud" else own, folder)
    if source.named("cfg.yml") and any((folder / name).is_dir() for name in ("ckpts", "ply")):
        return _gsplat(folder, _yaml(folder / "cfg.yml"))
    if source.named("config.yml") and source.named("dataparser_transforms.json"):
        return _nerfstudio(folder, _yaml(folder / "config.yml"))
    return None


def _ours(file: Path) -> Run | None:
    record = read_record(open_ply(file).header)
    if not record.capture and record.held_out is None:
        return None
    sized = record.photos, record.reduce
    listed = frozenset(record.held_out or ())
    return Run(
        "fit", file, [file], record.capture, lambda _: listed, lambda _: sized, listed=listed
    )


def _inria(folder: Path, steps: Path) -> Run:
    options = _namespace(folder / "cfg_args") if (folder / "cfg_args").exists() else {}

    def held_out(capture: Capture) -> Iterable[str | None]:
        if options.get("eval"):
            return capture.held_out or capture.listed[::8]
        return [name for name in capture.held_out if name.startswith("val/")]  # it never loads them

    def shrunk(width: int) -> tuple[str, float]:
        name, asked = options.get("images") or "images", options.get("resolution", -1)
        width //= int(reduced[1]) if (reduced := re.search(r"_(\d+)$", name)) else 1
        if asked in (1, 2, 4, 8):  # a factor; any other number is a width
            return name, asked
        return name, max(1, width / (asked if asked > 0 else WIDEST))

    white = bool(options.get("white_background"))
    notes = ("it was trained over white, and is drawn over black",) * white
    saved, data = steps.glob("iteration_*/point_cloud.ply"), options.get("source_path")
    mip = bool(options.get("antialiasing"))
    return Run("Inria's code", folder, saved, data or "", held_out, shrunk, None, mip, notes)


def _gsplat(folder: Path, options: dict[str, Any]) -> Run:
    factor, every = int(options.get("data_factor", 1)), int(options.get("test_every", 8))
    return Run(
        "gsplat",
        folder,
        [*folder.glob("ckpts/*.pt"), *folder.glob("ply/*.ply")],
        _path(options.get("data_dir")),
        lambda capture: capture.listed[::every],
        lambda _: (f"images_{factor}" if factor > 1 else "images", 1),
        normalisation if options.get("normalize_world_space", "true").lower() == "true" else None,
        options.get("antialiased", "").lower() == "true",
    )


def _nerfstudio(folder: Path, options: dict[str, Any]) -> Run:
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
    return Run(
        "nerfstudio",
        folder,
        [*folder.glob("nerfstudio_models/*.ckpt")]
        or [*folder.glob("*.ply"), *folder.glob("*/*.ply")],
        next(filter(None, places), ""),
        held_out,
        shrunk,
        frame,
        options["pipeline"].get("model", {}).get("rasterize_mode") == "antialiased",
    )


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
