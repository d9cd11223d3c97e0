"""gsplat's trainer normalises its world and does not save how. This works it out again."""

import numpy as np

from ..camera import unit
from ..capture import Capture
from ..errors import InputError
from ..splats import Splats
from .captures import colmap
from .source import Source


def normalisation(splats: Splats, capture: Capture) -> np.ndarray:
    """(4, 4) from the splats' frame back to the capture's.

    The trainer scales by the cameras, centres on the sparse points' median, and turns their
    principal axes onto x, y and z. The axes' signs differ between its versions and between linear
    algebra libraries, so the ones that bring the splats nearest to the points are taken.
    """
    from scipy.spatial import KDTree

    model = colmap.read(Source(capture.model)) if capture.model.is_dir() else None
    if not model or len(points := colmap.read_points(model.file)[0]) < 4:
        message = "has no COLMAP points, which the frame of a gsplat run is made from."
        raise InputError(capture.path, f"{message} Give the capture that it was trained on.")
    poses = np.array([shot.pose for shot in model.shots])  # also those whose photos are missing
    forwards = poses[:, 2, :3]
    positions = -np.einsum("nji,nj->ni", poses[:, :3, :3], poses[:, :3, 3])
    level = _onto(unit(-poses[:, 1, :3].mean(axis=0)), np.array([0.0, -1.0, 0.0]))
    nearest = positions - (positions * forwards).sum(axis=1, keepdims=True) * forwards
    focus = np.median(nearest @ level.T, axis=0)
    reach = np.median(np.linalg.norm(positions @ level.T - focus, axis=1))
    centre = np.median(points @ level.T, axis=0) @ level
    axes = np.linalg.eigh(np.cov(points.T))[1][:, ::-1]
    axes[:, 0] *= np.sign(np.linalg.det(axes))

    tree = KDTree(splats.means[:: len(splats) // 50_000 + 1])
    some = (points[:: len(points) // 2000 + 1] - centre) / reach
    turns = [axes * signs for signs in ((1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1))]
    matrix = np.eye(4)
    matrix[:3, :3] = reach * min(turns, key=lambda turn: np.median(tree.query(some @ turn)[0]))
    matrix[:3, 3] = centre
    return matrix


def _onto(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(3, 3) the least rotation that takes one unit vector onto another."""
    cross = np.outer(b, a) - np.outer(a, b)
    return np.eye(3) + cross + cross @ cross / max(1 + a @ b, 1e-12)
