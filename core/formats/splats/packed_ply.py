"""PlayCanvas's compressed PLY: 16 bytes a Gaussian, within the bounds of its chunk of 256."""

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from ...parallel import for_spans
from .building import bit_fields, exp, from_colour, with_largest
from .ply_header import PlyFile

_CHUNK = 256


def decode(file: PlyFile) -> list[np.ndarray]:
    """The arrays of `Splats`."""
    vertices, chunks = file.element("vertex"), file.rows(file.element("chunk"))
    higher = file.element("sh") if file.elements.get("sh", (0,))[0] else None
    rest = [f"f_rest_{i}" for i in range(len(higher.names))] if higher else []
    shapes = [(3,), (3,), (4,), (), (len(rest) // 3 + 1, 3)]
    arrays = means, scales, quats, opacities, sh = [
        np.empty((vertices.count, *shape), np.float32) for shape in shapes
    ]

    def convert(first: int, end: int) -> None:
        rows, own = file.rows(vertices, first, end), chunks[np.arange(first, end) // _CHUNK]

        def shares(name: str, *widths: int) -> np.ndarray:
            return bit_fields(rows[f"packed_{name}"], widths) / (2.0 ** np.array(widths) - 1)

        def between(shares: np.ndarray, axes: list[str]) -> np.ndarray:
            low, high = (
                np.column_stack([own[f"{side}_{axis}"] for axis in axes]) for side in ("min", "max")
            )
            return low + shares * (high - low)

        with np.errstate(all="ignore"):
            means[first:end] = between(shares("position", 11, 10, 11), [*"xyz"])
            logs = between(shares("scale", 11, 10, 11), [f"scale_{axis}" for axis in "xyz"])
            scales[first:end] = exp(logs.astype(np.float32))
            turns = shares("rotation", 2, 10, 10, 10)
            places = np.rint(3 * turns[:, 0]).astype(int)
            quats[first:end] = with_largest((turns[:, 1:] - 0.5) * 2**0.5, places)
            rgba = shares("color", 8, 8, 8, 8)
            bounded = "min_r" in (chunks.dtype.names or ())  # older files have no colour bounds
            sh[first:end, :1] = from_colour(
                between(rgba[:, :3], [*"rgb"]) if bounded else rgba[:, :3]
            )
            opacities[first:end] = rgba[:, 3]
        if higher:
            levels = structured_to_unstructured(file.rows(higher, first, end)[rest])
            sh[first:end, 1:] = _HARMONICS[levels].reshape(end - first, 3, -1).transpose(0, 2, 1)

    for_spans(vertices.count, 1 << 15, convert)
    return arrays


# Each byte stands for the middle of its step, but the two ends for the ends of the range.
_HARMONICS = (np.r_[0, np.arange(1.5, 255), 256] / 32 - 4).astype(np.float32)
