"""Gaussian splats in the PLY layout of the original 3DGS code."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...files import replacing
from ...parallel import for_spans
from ...splats import Splats
from . import packed_ply
from .building import FLAT, build, exp, from_colour, sigmoid
from .ply_header import Element, PlyFile, open_ply
from .record import comments, read_record

_ANTIALIASED = re.compile(r"^comment\s+(SplatRenderMode:\s*mip|antialiased\s+1)\b", re.I | re.M)
_FLAT = re.compile(r"^comment\s+SplatRenderMode:\s*2dgs", re.I | re.M)
_UP = re.compile(r"^comment\s+vertical axis:\s*([yz])", re.I | re.M)
_GEOMETRY = ["x", "y", "z", "scale_0", "scale_1", "scale_2", "rot_0", "rot_1", "rot_2", "rot_3"]
_STEP = 16384  # rows


def read(path: Path) -> Splats:
    file = open_ply(path)
    told: dict[str, Any] = {"antialiased": bool(_ANTIALIASED.search(file.header))}
    told["rig"] = read_record(file.header).rig
    if (up := _UP.search(file.header)) and up[1].lower() == "z":
        told["known_up"] = (0, 0, 1)
    if "chunk" in file.elements:
        return build(path, packed_ply.decode(file), **told)
    vertices = file.element("vertex")
    arrays = means, scales, _, opacities, _ = _stored(file, vertices)
    notes = []
    if _are_activated(means, scales):
        notes.append("its scales are lengths rather than logarithms, and were read as such")
        if not 0 <= opacities.min() <= opacities.max() <= 1:
            opacities[:] = sigmoid(opacities)
    else:
        for_spans(len(means), 1 << 18, lambda a, b: _activate(scales[a:b], opacities[a:b]))
    if "scale_2" not in vertices.names or _FLAT.search(file.header):
        scales[:, 2] = 0
        notes.append(FLAT)
    return build(path, arrays, notes, **told)


def write(path: Path, splats: Splats) -> None:
    """Write in the property order of the original code, which some viewers rely on."""
    count, bands = splats.sh.shape[:2]
    rest = [f"f_rest_{i}" for i in range(3 * bands - 3)]
    names = [*_GEOMETRY[:3], "f_dc_0", "f_dc_1", "f_dc_2", *rest, "opacity", *_GEOMETRY[3:]]
    with np.errstate(divide="ignore"):
        logits = np.log(splats.opacities) - np.log1p(-splats.opacities)
        higher = splats.sh[:, 1:].transpose(0, 2, 1).reshape(count, len(rest))
        columns = [splats.means, splats.sh[:, 0], higher, logits, np.log(splats.scales)]
    header = [
        "ply",
        "format binary_little_endian 1.0",
        *["comment SplatRenderMode: mip"] * splats.antialiased,
        *comments(splats, path),
        f"element vertex {count}",
        *(f"property float {name}" for name in names),
        "end_header\n",
    ]
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write("\n".join(header).encode())
        np.column_stack([*columns, splats.quats]).astype("<f4", copy=False).tofile(file)


def _stored(file: PlyFile, vertices: Element) -> list[np.ndarray]:
    """The arrays of `Splats`, with scales and opacities as the file has them."""
    names, count = vertices.names, vertices.count
    plain = "f_dc_0" not in names and "red" in names
    wanted = _columns(file.path, names, plain)
    order = [names.index(name) for name in wanted]
    shapes = [(3,), (3,), (4,), (), ((len(wanted) - 11) // 3, 3)]
    arrays = [np.empty((count, *shape), np.float32) for shape in shapes]
    floats = np.dtype([(name, np.float32) for name in names])

    def fill(first: int, table: np.ndarray) -> None:
        parts = np.split(table.take(order, axis=1), [3, 6, 10, 11], axis=1)
        for array, part in zip(arrays, parts, strict=True):
            array[first : first + len(table)].reshape(part.shape)[:] = part

    def convert(first: int, end: int) -> None:
        with np.errstate(all="ignore"):
            rows = file.rows(vertices, first, end).astype(floats, copy=False)
        fill(first, rows.view(np.float32).reshape(end - first, -1))

    if file.is_text:
        for first, table in file.lines(vertices, _STEP):
            fill(first, table)
    else:
        for_spans(count, _STEP, convert)
    if plain:
        kind, colours = vertices.record["red"], arrays[4][:, 0]
        white = np.iinfo(kind).max if kind.kind == "u" else 255 if colours.max() > 8 else 1
        with np.errstate(all="ignore"):
            arrays[4][:, :1] = from_colour(colours / white)
    return arrays


def _columns(path: Path, names: tuple[str, ...], plain: bool) -> list[str]:
    """Geometry, opacity, then colours band by band; the file has f_rest channel by channel."""
    count = sum(name.startswith("f_rest_") for name in names)
    if count not in (0, 9, 24, 45):
        message = f"has {count} f_rest properties, not the 0, 9, 24 or 45 of SH degrees 0 to 3."
        raise InputError(path, f"{message} Export it with one of those.")
    rest = [f"f_rest_{c * count // 3 + band}" for band in range(count // 3) for c in range(3)]
    colours = ["red", "green", "blue"] if plain else ["f_dc_0", "f_dc_1", "f_dc_2"]
    wanted = [*_GEOMETRY, "opacity", *colours, *rest]
    wanted[5] = "scale_2" if "scale_2" in names else "scale_1"
    if missing := list(dict.fromkeys(name for name in wanted if name not in names)):
        message = f"is not a 3D Gaussian splat file: it lacks {', '.join(missing[:4])}."
        raise InputError(path, f"{message} Open the trainer's output, not a point cloud or mesh.")
    return wanted


def _are_activated(means: np.ndarray, scales: np.ndarray) -> bool:
    """Whether, read as logarithms, they would make every Gaussian a large part of the scene."""
    some = slice(None, None, len(means) // 4096 + 1)
    sound = np.isfinite(means[some]).all(axis=1) & np.isfinite(scales[some]).all(axis=1)
    means, scales = means[some][sound].astype(float), scales[some][sound].astype(float)
    if len(means) < 100 or scales.min() < 0 or not scales.any():
        return False
    extent = np.ptp(np.percentile(means, [10, 90], axis=0), axis=0).max()
    usual = np.median(scales)
    return bool(usual < extent / 10 and np.log(extent / 50) < usual)


def _activate(scales: np.ndarray, opacities: np.ndarray) -> None:
    scales[:], opacities[:] = exp(scales), sigmoid(opacities)
