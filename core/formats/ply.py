"""Gaussian splats in the PLY layout of the original 3DGS code."""

import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..errors import InputError
from ..files import replacing
from ..parallel import for_spans
from ..splats import Splats

_TYPES = {
    name: code
    for code, names in {
        "i1": "char int8",
        "u1": "uchar uint8",
        "i2": "short int16",
        "u2": "ushort uint16",
        "i4": "int int32",
        "u4": "uint uint32",
        "f4": "float float32",
        "f8": "double float64",
    }.items()
    for name in names.split()
}
_BYTE_ORDERS = {"binary_little_endian": "<", "binary_big_endian": ">"}
_ANTIALIASED = re.compile(r"^comment\s+(SplatRenderMode:\s*mip|antialiased\s+1)\b", re.I | re.M)
_HEADER_LIMIT = 1 << 16  # bytes
_GEOMETRY = ["x", "y", "z", "scale_0", "scale_1", "scale_2", "rot_0", "rot_1", "rot_2", "rot_3"]


def _columns(bands: int) -> list[str]:
    """Geometry, opacity, then colours band by band; the file has f_rest channel by channel."""
    rest = [f"f_rest_{c * (bands - 1) + band}" for band in range(bands - 1) for c in range(3)]
    return [*_GEOMETRY, "opacity", "f_dc_0", "f_dc_1", "f_dc_2", *rest]


def read(path: Path) -> Splats | None:
    if path.suffix.lower() != ".ply" or path.is_dir():
        return None
    with path.open("rb") as file:
        header = _read_header(path, file)
        start = file.tell()
    count, record = _vertex_layout(path, header)
    bands = _count_bands(path, record.names or ())
    if (held := (path.stat().st_size - start) // record.itemsize) < count:
        message = f"is cut short: it holds {held:,} of {count:,} Gaussians."
        raise InputError(path, f"{message} Copy or export it again.")

    shapes = [(3,), (3,), (4,), (), (bands, 3)]
    arrays = [np.empty((count, *shape), np.float32) for shape in shapes]
    names = record.names or ()
    floats = np.dtype([(name, np.float32) for name in names])
    order = [names.index(name) for name in _columns(bands)]

    def convert(first: int, stop: int) -> np.ndarray:
        rows = np.fromfile(path, record, stop - first, offset=start + first * record.itemsize)
        with np.errstate(all="ignore"):
            table = rows.astype(floats, copy=False).view(np.float32).reshape(len(rows), -1)
            table = table.take(order, axis=1)
            return _activate(table, *(array[first:stop] for array in arrays))

    valid = np.concatenate([np.empty(0, bool), *for_spans(count, 16384, convert)])
    if not valid.any():
        raise InputError(path, "holds no Gaussian with finite values. Check the training run.")
    notes = ()
    if dropped := count - int(valid.sum()):
        arrays = [array[valid] for array in arrays]
        notes = (f"dropped {dropped:,} of {count:,} Gaussians with NaN or infinite values",)
    means, scales, quats, opacities, sh = arrays
    antialiased = bool(_ANTIALIASED.search(header))
    return Splats(means, scales, quats, opacities, sh, antialiased, path, notes)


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
        f"element vertex {count}",
        *(f"property float {name}" for name in names),
        "end_header\n",
    ]
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write("\n".join(header).encode())
        np.column_stack([*columns, splats.quats]).astype("<f4", copy=False).tofile(file)


def _activate(
    table: np.ndarray,
    means: np.ndarray,
    scales: np.ndarray,
    quats: np.ndarray,
    opacities: np.ndarray,
    sh: np.ndarray,
) -> np.ndarray:
    """Fill the arrays from (N, columns) stored values, and say which rows can be drawn."""
    means[:] = table[:, :3]
    scales[:] = table[:, 3:6] = np.exp(table[:, 3:6])
    turns = table[:, 6:10]
    turns /= np.sqrt(np.einsum("ij,ij->i", turns, turns))[:, None]
    quats[:] = turns
    opacities[:] = table[:, 10] = 1 / (1 + np.exp(-table[:, 10]))
    sh[:] = table[:, 11:].reshape(sh.shape)
    return np.asarray(np.isfinite(table).all(axis=1))


def _read_header(path: Path, file: BinaryIO) -> str:
    head = file.read(_HEADER_LIMIT)
    end = re.search(rb"^end_header\r?\n", head, re.M)
    if not head.startswith(b"ply") or not end:
        raise InputError(path, "has no complete PLY header. Copy or export it again.")
    file.seek(end.end())
    return head[: end.start()].decode("latin-1")


def _vertex_layout(path: Path, header: str) -> tuple[int, np.dtype]:
    preamble, *elements = re.split(r"^element\s+", header, flags=re.M)
    encoding = re.search(r"^format\s+(\S+)", preamble, re.M)
    vertices = re.match(r"vertex\s+(\d+)", elements[0]) if elements else None
    if not encoding or encoding[1] not in _BYTE_ORDERS or not vertices:
        message = "is an ASCII or compressed PLY, or has no vertices."
        raise InputError(path, f"{message} Convert it to a plain binary 3DGS PLY.")
    properties = re.findall(r"^property\s+(\S+)\s+(\S+)", elements[0], re.M)
    try:
        fields = [(name, _BYTE_ORDERS[encoding[1]] + _TYPES[kind]) for kind, name in properties]
        return int(vertices[1]), np.dtype(fields)
    except (KeyError, ValueError) as error:
        message = f"has a vertex property that cannot be read ({error}). Export it again."
        raise InputError(path, message) from error


def _count_bands(path: Path, names: tuple[str, ...]) -> int:
    rest = sum(name.startswith("f_rest_") for name in names)
    if rest not in (0, 9, 24, 45):
        message = f"has {rest} f_rest properties, not the 0, 9, 24 or 45 of SH degrees 0 to 3."
        raise InputError(path, f"{message} Export it with one of those.")
    if missing := [name for name in _columns(rest // 3 + 1) if name not in names]:
        message = f"is not a 3D Gaussian splat file: it lacks {', '.join(missing[:4])}."
        raise InputError(path, f"{message} Open the trainer's output, not a point cloud or mesh.")
    return rest // 3 + 1
