"""What all splat readers share: limits, checks and a few codings."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...parallel import for_spans
from ...splats import ARRAYS, SH_C0, Splats

MOST = 100_000_000  # Gaussians
FLAT = "2D Gaussians are drawn as flat 3D ones, which is not quite how they were trained"


def check_count(path: Path, claimed: int, held: int) -> None:
    """Before anything is allocated. `held` is the most that the file has room for."""
    if claimed > held:
        message = f"is cut short: it holds {max(held, 0):,} of {claimed:,} Gaussians."
        raise InputError(path, f"{message} Copy or export it again.")
    if claimed > MOST:
        raise InputError(path, f"has more than {MOST:,} Gaussians. Split or prune it.")
    if claimed < 1:
        raise InputError(path, "holds no Gaussians. Check the training run.")


def build(
    path: Path, arrays: Sequence[np.ndarray], notes: Sequence[str] = (), **more: Any
) -> Splats:
    """From the arrays of `Splats`, which it may change. Rows that cannot be drawn are dropped."""
    with np.errstate(all="ignore"):
        arrays = [np.require(array, np.float32, ["C", "W"]) for array in arrays]
    Splats(**dict(zip(ARRAYS, arrays, strict=True)))  # checks the shapes  # pyright: ignore

    def mend(first: int, end: int) -> np.ndarray:
        parts = _, scales, quats, opacities, _ = [array[first:end] for array in arrays]
        with np.errstate(all="ignore"):
            quats /= np.sqrt(np.einsum("ij,ij->i", quats, quats, dtype=float))[:, None]
            np.abs(scales, out=scales)
            opacities.clip(0, 1, out=opacities)
            sums = sum(np.einsum("ij->i", part.reshape(end - first, -1)) for part in parts)
        return np.isfinite(sums) & quats.any(axis=1)

    valid = np.concatenate([np.empty(0, bool), *for_spans(len(arrays[0]), 65536, mend)])
    if not valid.any():
        raise InputError(path, "holds no Gaussian with finite values. Check the training run.")
    if dropped := len(valid) - int(valid.sum()):
        more["rows"] = rows = np.flatnonzero(valid)
        for array in arrays:  # in place, piece by piece, since a copy would double the memory
            for first in range(0, len(rows), 65536):
                part = array[rows[first : first + 65536]]
                array[first : first + len(part)] = part
        arrays = [array[: len(rows)] for array in arrays]
        notes = [
            *notes,
            f"dropped {dropped:,} of {len(valid):,} Gaussians with NaN or infinite values",
        ]
    means, scales, quats, opacities, sh = arrays
    return Splats(means, scales, quats, opacities, sh, path=path, notes=tuple(notes), **more)


def joined(path: Path, parts: Sequence[Splats]) -> Splats:
    """Those with fewer harmonics get zeros for the rest."""
    if len(parts) == 1:
        return replace(parts[0], path=path, parts=parts[0].files)
    check_count(path, total := sum(map(len, parts)), total)
    sh, first = np.zeros((total, max(part.sh.shape[1] for part in parts), 3), np.float32), 0
    for part in parts:
        sh[first : (first := first + len(part)), : part.sh.shape[1]] = part.sh
    arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in ARRAYS[:4]}
    notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
    files = tuple(dict.fromkeys(file for part in parts for file in part.files))
    return replace(parts[0], **arrays, sh=sh, path=path, notes=notes, parts=files, rows=None)


def exp(logs: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return np.exp(logs, dtype=np.float32)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return 1 / (1 + exp(-logits))


def from_colour(rgb: np.ndarray) -> np.ndarray:
    """(N, 1, 3) coefficients for (N, 3) colours with white at 1."""
    return ((rgb - 0.5) / SH_C0).astype(np.float32)[:, None]


def bit_fields(words: np.ndarray, widths: Sequence[int]) -> np.ndarray:
    """(N, len(widths)) uint32 from (N,) words, the highest bits first."""
    shifts = np.cumsum([0, *widths[:0:-1]])[::-1].astype(np.uint32)
    return words[:, None] >> shifts & (2 ** np.array(widths, np.uint32) - 1).astype(np.uint32)


def with_largest(three: np.ndarray, place: np.ndarray) -> np.ndarray:
    """(N, 4) unit quaternions, from their (N, 3) smallest parts and the (N,) place of the other."""
    largest = np.sqrt(np.maximum(1 - np.square(three).sum(axis=1, keepdims=True), 0))
    orders = np.array([[3, 0, 1, 2], [0, 3, 1, 2], [0, 1, 3, 2], [0, 1, 2, 3]])
    return np.take_along_axis(np.hstack([three, largest]), orders[place], axis=1)
