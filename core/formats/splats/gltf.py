"""glTF 2.0 with KHR_gaussian_splatting, as .glb or as .gltf with its buffers.

glTF has y up, so the scene is turned half round z into the axes of a PLY.
"""

import base64
import json
import struct
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from ...errors import InputError
from ...files import read_bytes
from ...splats import Splats
from .building import MOST, build, check_count, joined

_NAME = "KHR_gaussian_splatting"
_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}
_HARMONICS = [f"{_NAME}:SH_DEGREE_{d}_COEF_{i}" for d in range(4) for i in range(2 * d + 1)]


def read(path: Path) -> Splats:
    content, files = memoryview(read_bytes(path)), [path]
    if content[:4] == b"glTF":
        end = 20 + struct.unpack_from("<I", content, 12)[0]
        document, content = json.loads(bytes(content[20:end])), content[end + 8 :]
    else:
        document = json.loads(bytes(content))
    if unknown := set(document.get("extensionsRequired", ())) - {_NAME, "KHR_mesh_quantization"}:
        raise InputError(path, f"needs {min(unknown)}, which is not read. Export it uncompressed.")

    @cache
    def buffer(index: int) -> memoryview:
        if not (address := document["buffers"][index].get("uri")):
            return content
        if address.startswith("data:"):
            return memoryview(base64.b64decode(address.partition(",")[2]))
        files.append(file := path.parent / unquote(address))
        if not file.is_file():
            raise InputError(file, f"is missing, and {path.name} needs it. Copy it too.")
        return memoryview(read_bytes(file))

    def values(index: int) -> np.ndarray:
        accessor = document["accessors"][index]
        if "sparse" in accessor or "bufferView" not in accessor:
            raise InputError(path, "is compressed or sparse. Export it uncompressed.")
        view, kind = (
            document["bufferViews"][accessor["bufferView"]],
            np.dtype(_TYPES[accessor["componentType"]]),
        )
        width, start = _WIDTHS[accessor["type"]], view.get("byteOffset", 0)
        held = buffer(view["buffer"])[start : start + view["byteLength"]][
            accessor.get("byteOffset", 0) :
        ]
        stride = max(view.get("byteStride", 0), size := width * kind.itemsize)
        check_count(path, accessor["count"], (len(held) - size) // stride + 1)
        array = np.ndarray((accessor["count"], width), kind, held, strides=(stride, kind.itemsize))
        if accessor.get("normalized") and kind.kind != "f":
            return np.maximum(array / np.float32(np.iinfo(kind).max), -1)
        return array

    parts = []
    for primitive, matrix in _primitives(document):
        names = primitive["attributes"]
        means, scales, xyzw, opacities = (
            values(names[name])
            for name in ("POSITION", f"{_NAME}:SCALE", f"{_NAME}:ROTATION", f"{_NAME}:OPACITY")
        )
        check_count(path, sum(map(len, parts)) + len(means), MOST + len(means))
        sh = np.stack([values(names[name]) for name in _HARMONICS if name in names], axis=1)
        linear = primitive["extensions"][_NAME].get("colorSpace", "").startswith("lin")
        notes = ["its colours are linear, and are drawn with no sRGB curve"] * linear
        arrays = [means, scales, np.roll(xyzw, 1, axis=1), opacities.ravel(), sh]
        parts.append(build(path, arrays, notes).moved(np.diag([-1, -1, 1, 1]) @ matrix))
    if not parts:
        raise InputError(path, f"holds no {_NAME} primitive. Export the splats, not a mesh.")
    return replace(joined(path, parts), parts=tuple(files))


def _primitives(document: dict[str, Any]) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
    """Those of the default scene, each with its (4, 4) place in it."""
    from scipy.spatial.transform import Rotation

    scene = document["scenes"][document.get("scene", 0)]
    waiting, seen = [(index, np.eye(4)) for index in reversed(scene["nodes"])], set()
    while waiting:
        index, outer = waiting.pop()
        if index in seen:
            raise ValueError("its nodes are not a tree")
        seen.add(index)
        node, own = document["nodes"][index], np.eye(4)
        own[:3, :3] = Rotation.from_quat(node.get("rotation", (0, 0, 0, 1))).as_matrix()
        own[:3, :3] *= node.get("scale", 1)
        own[:3, 3] = node.get("translation", 0)
        matrix = outer @ (np.reshape(node["matrix"], (4, 4)).T if "matrix" in node else own)
        waiting += [(child, matrix) for child in reversed(node.get("children", ()))]
        for primitive in document["meshes"][node["mesh"]]["primitives"] if "mesh" in node else ():
            if _NAME in primitive.get("extensions", {}):
                yield primitive, matrix
