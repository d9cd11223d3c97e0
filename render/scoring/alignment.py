"""Notices splats that plainly are not in their reference's frame, before they are scored."""

from dataclasses import replace

import cv2
import numpy as np

from ...core.comparison import Comparison
from ...core.errors import InputError
from ...core.splats import Splats
from ..engine import Engine

_VIEWS = 7
_SIDE = 96  # pixels
_ALIKE = 0.17  # a correlation; 500 blobs of a real scene reach 0.3, and a wrong frame 0.1


def misfit(comparison: Comparison, engine: Engine, test: int) -> str:
    """What to tell the user, or nothing. Only photos with cameras of their own can show it."""
    splats, reference = comparison.tests[test].scene, comparison.reference
    if not (isinstance(splats, Splats) and reference and reference.pictures):
        return ""
    if splats.aligned or comparison.grid is not None:
        return ""
    probes = []
    for view in np.unique(np.linspace(0, len(comparison) - 1, _VIEWS, dtype=int)):
        camera = comparison.cameras[view]
        camera = camera.scaled(min(1, _SIDE / max(camera.size)))
        try:
            image = reference.pictures[view].image(keep=False)
        except InputError:  # told when that view is scored
            continue
        probes.append(
            (camera, cv2.resize(image.samples, camera.size, interpolation=cv2.INTER_AREA))
        )
    probes = [(camera, photo) for camera, photo in probes if np.ptp(photo, axis=(0, 1)).any()]

    def likeness(turn: np.ndarray) -> float:
        found = []
        for camera, photo in probes:
            turned = replace(camera, world_to_camera=camera.world_to_camera @ turn)
            frame = engine.render(splats, turned)
            assert frame.alpha is not None
            found.append(_correlation(frame.rgb.clip(0, 1), photo.astype(np.float32), frame.alpha))
        return float(np.percentile(found, 65))

    if not probes or likeness(np.eye(4)) >= _ALIKE:
        return ""
    turns = {a: likeness(np.diag([1 if b in (a, "w") else -1 for b in "xyzw"])) for a in "xyz"}
    if turns[axis := max(turns, key=turns.__getitem__)] >= 2 * _ALIKE:
        remedy = f"They fit when turned half round {axis}: plenoscope info SCENE --set turn={axis}"
    else:
        remedy = (
            "Open the trainer's whole output folder, which says how it moved them. "
            "To score them as they are: plenoscope info SCENE --set aligned=true"
        )
    cause = "these splats are not in the frame of the cameras: they look nothing like the photos."
    return f"{splats.path}: {cause} {remedy}"


def _correlation(drawn: np.ndarray, photo: np.ndarray, alpha: np.ndarray) -> float:
    """Of the details, since any two scenes may share a bright top and a dark bottom.

    It is taken where the splats are, as they may be cropped, or everywhere if that gives more.
    """
    found = [0.0]
    for where in (alpha > 0.5 * alpha.max(), np.ones(alpha.shape, bool)):
        if where.sum() >= 16:
            weights = np.repeat(where[..., None], 3, axis=2).astype(np.float32)
            blurred = [
                cv2.GaussianBlur(own * weights, (0, 0), 5) for own in (drawn, photo, weights)
            ]
            a, b = (
                own[where] - blurred[i][where] / blurred[2][where]
                for i, own in enumerate((drawn, photo))
            )
            found.append(float((a * b).sum() / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-3)))
    return max(found)
