"""PlayCanvas's SOG, versions 1 to 3: arrays as lossless WebP pictures, which meta.json explains."""

import io
import json
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from ...errors import InputError
from ...files import read_bytes
from ...parallel import for_each
from ...splats import Splats
from ..source import Source, read_json
from .building import FLAT, build, check_count, exp, joined, sigmoid, with_largest

_PARTS = ("means", "scales", "quats", "sh0", "shN")
_PALETTE = 64  # entries in a row of the harmonics' picture
_LEVELS = np.arange(256, dtype=np.float32) / 255


def read_bundle(path: Path) -> Splats:
    with zipfile.ZipFile(path) as bundle:
        members = [info for info in bundle.infolist() if "__MACOSX" not in info.filename]
        inside = {info.filename.rpartition("/")[2]: info for info in members}
        # WebP cannot be squeezed further, so only the JSON may grow.
        if sum(info.file_size for info in members) > 20 * path.stat().st_size + (1 << 24):
            raise ValueError("it claims to hold far more than it can")
        if any(info.flag_bits & 1 for info in members):
            raise ValueError("it is encrypted")
        content = {name: bundle.read(info) for name, info in inside.items()}
    return _decode(path, json.loads(content["meta.json"]), content.__getitem__)


def read_folder(source: Source) -> Splats | None:
    """Also from its meta.json, or from the lod-meta.json of a streamed one."""
    if file := source.named("lod-meta.json"):
        return _finest(source.path, file)
    if (file := source.named("meta.json")) and b'"sh0"' in read_bytes(file):
        return joined(source.path, [_unit(file)])
    return None


def _unit(file: Path) -> Splats:
    meta = read_json(file)
    splats = _decode(file, meta, lambda name: read_bytes(file.with_name(name)))
    return replace(splats, parts=(file, *map(file.with_name, _files(meta))))


def _finest(path: Path, file: Path) -> Splats:
    meta = read_json(file)

    def units(node: dict[str, Any]) -> Iterator[int]:
        if level := node.get("lods", {}).get("0"):
            yield level["file"]
        for child in node.get("children", ()):
            yield from units(child)

    names = [meta["filenames"][i] for i in sorted(set(units(meta["tree"])))]
    names += filter(None, [meta.get("environment")])
    files = [file.parent / name for name in dict.fromkeys(names)]
    parts = [read_bundle(own) if own.suffix == ".sog" else _unit(own) for own in files]
    check_count(path, len(parts), len(parts))
    splats = joined(path, parts)
    antialiased = meta["model"] == "antialiased" if "model" in meta else splats.antialiased
    notes = (*splats.notes, "only the finest level of detail was read")
    return replace(splats, antialiased=antialiased, notes=notes, parts=(file, *splats.files))


def _files(meta: dict[str, Any]) -> list[str]:
    return [name for part in _PARTS if meta.get(part) for name in meta[part]["files"]]


def _decode(path: Path, meta: dict[str, Any], content: Callable[[str], bytes]) -> Splats:
    version = meta.get("version", 1)
    if version not in (1, 2, 3):
        raise InputError(path, f"is SOG version {version}, not 1, 2 or 3. Convert it to PLY.")
    count = meta["means"]["shape"][0] if version == 1 else meta["count"]
    headers = [PIL.Image.open(io.BytesIO(content(name)), formats=["WEBP"]) for name in _files(meta)]
    areas = [header.width * header.height for header in headers]
    check_count(path, count, min(areas[:5] + areas[6:]))
    if max(areas) > 4 * count + (1 << 23):
        raise ValueError("a picture in it is far larger than its Gaussians need")
    pictures = for_each(len(headers), lambda i: np.asarray(headers[i].convert("RGBA")))
    low, high, sizes, turns, colours = (one.reshape(-1, 4)[:count] for one in pictures[:5])

    with np.errstate(all="ignore"):
        least, most = (np.array(meta["means"][end], float) for end in ("mins", "maxs"))
        logs = least + (most - least) * (high[:, :3] * 256.0 + low[:, :3]) / 65535
        means = np.sign(logs) * np.expm1(np.abs(logs))
        scales, base = exp(_values(meta["scales"], sizes[:, :3])), _values(meta["sh0"], colours)
    if version == 3:
        angles = (turns[:, :3] - np.float32(128)) * np.float32(np.pi / 2 / 127)
        half = np.linalg.norm(angles, axis=1, keepdims=True)
        quats = np.hstack([np.cos(half), angles * np.sinc(half / np.pi)])
        opacities = np.square(colours[:, 3] / np.float32(204))
    else:
        quats = with_largest((_LEVELS[turns[:, :3]] - 0.5) * 2**0.5, turns[:, 3] & 3)
        opacities = sigmoid(base[:, 3]) if version == 1 else _LEVELS[colours[:, 3]]

    if meta.get("shN"):
        entries, labels = pictures[5], pictures[6].reshape(-1, 4)[:count]
        palette = _values(meta["shN"], entries[..., :3]).reshape(_PALETTE * len(entries), -1, 3)
        if palette.shape[1] not in (3, 8, 15):
            raise ValueError("its harmonics' picture has the wrong width")
        index = labels[:, :3] @ np.array([1, 256, 65536 * (version == 3)], np.int32)
        sh = np.pad(palette, ((0, 0), (1, 0), (0, 0))).take(index, axis=0)
    else:
        sh = np.empty((count, 1, 3), np.float32)
    sh[:, 0] = base[:, :3]
    notes = [FLAT] * (meta.get("model") == "2dgs")
    notes += ["opacities above 1 are drawn as 1"] * bool((opacities > 1).any())
    arrays = [means, scales, quats, opacities, sh]
    return build(path, arrays, notes, antialiased=meta.get("model") == "antialiased")


def _values(part: dict[str, Any], levels: np.ndarray) -> np.ndarray:
    """What bytes stand for: entries of a codebook or, in version 1, steps between two bounds."""
    if "codebook" in part:
        book = [np.nan if value is None else value for value in part["codebook"]]
        return np.pad(np.array(book, np.float32), (0, 256), constant_values=np.nan)[levels]
    least, most = (np.array(part[end], np.float32).ravel() for end in ("mins", "maxs"))
    return least + (most - least) * _LEVELS[levels]
