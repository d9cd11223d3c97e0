"""A shot: the pictures, score and overlay of one viewpoint, made together so none can be stale."""

import time
from dataclasses import dataclass, replace

import numpy as np

from ..core.camera import Camera
from ..core.comparison import Entry
from ..core.frame import Frame
from ..core.image import Image
from ..core.light_field import LightField
from ..core.metrics import Metric, Score
from ..core.metrics.regions import Box, worst_region
from ..core.rays import PINHOLE, Lens
from ..core.splats import Splats
from . import overlay
from .scoring import Scorer


@dataclass(frozen=True)
class Request:
    test: int
    metric: Metric
    view: int | None  # a stored view, or None for `camera`
    camera: Camera | None = None
    lens: Lens = PINHOLE
    layer: str = "picture"  # or heatmap, difference, depth, alpha
    auto_range: bool = False
    boxed: bool = False
    draft: float | None = None  # the share of the resolution, for a camera on the move

    @property
    def is_stored(self) -> bool:
        return self.view is not None and self.lens.aperture == 0

    def exact(self) -> "Request":
        return replace(self, draft=None)


@dataclass(frozen=True)
class Shot:
    request: Request
    size: tuple[int, int]  # at full resolution, whatever a draft's own
    frame: Frame | None  # the test's, as the engine drew it
    test: Image | None  # as scored
    reference: Image | None
    score: Score | None = None
    box: Box | None = None
    notice: str = ""  # why something is missing
    layer: str = "picture"  # what `shown` really holds
    limits: overlay.Limits = (0, 1)  # of the heatmap or the depth
    shown: np.ndarray | None = None  # (H, W, 3) uint8
    shown_reference: np.ndarray | None = None
    seconds: float = 0


class Photographer:
    """Thread-safe. It keeps the last viewpoint's frames, so that switching tests is instant."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self._kept: dict[Entry, tuple[Camera, Lens, Frame]] = {}

    def shoot(self, request: Request) -> Shot:
        started = time.perf_counter()
        shot = _painted(self._measure(request))
        return replace(shot, seconds=time.perf_counter() - started)

    def _measure(self, request: Request) -> Shot:
        scorer = self.scorer
        test, other = scorer.comparison.tests[request.test], scorer.comparison.reference
        frame = self._frame(test, request)
        theirs = self._frame(other, request) if other else None
        reference = theirs.stored or theirs.quantised(other.peak) if other and theirs else None
        notice = ""
        if not frame:
            notice = f"{test.name} has no picture at this viewpoint. The arrow keys go to one."
        elif other and not reference:
            notice = "No reference at this viewpoint. The arrow keys go to a photo."
        elif other and request.lens.aperture and type(test.scene) is not type(other.scene):
            notice = "Only light fields have an aperture. Close it to compare."
        elif other and not scorer.is_ready:
            notice = "Fitting colours…"
        elif other and scorer.options.mask and request.view is None:
            notice = "No mask at this viewpoint, so no score. The arrow keys go to a stored view."
        mask = scorer.mask(request.view)
        image = scorer.prepared(request.test, frame, reference, mask) if frame else None
        if not notice and image and reference and (not request.draft or request.layer == "heatmap"):
            score = request.metric(reference, image, mask)
        else:
            score = None
        box = worst_region(score.distortion) if score and request.boxed else None
        either = request.camera or image or reference
        assert either is not None  # a view with no camera is a stored one
        return Shot(request, either.size, frame, image, reference, score, box, notice)

    def _frame(self, entry: Entry, request: Request) -> Frame | None:
        scene, view, lens, engine = entry.scene, request.view, request.lens, self.scorer.engine
        is_field = isinstance(scene, LightField) and self.scorer.comparison.field is not None
        if view is not None and entry.pictures and not (is_field and lens.aperture):
            return self.scorer.frame(entry, view)
        if not (is_field or isinstance(scene, Splats)):
            return None
        camera = request.camera if view is None else self.scorer.comparison.cameras[view]
        assert camera is not None
        if request.draft:
            return engine.render(scene, camera.scaled(request.draft), lens, draft=True)
        kept = self._kept.get(entry)
        if not (kept and kept[0].matches(camera) and kept[1] == lens):
            kept = self._kept[entry] = camera, lens, engine.render(scene, camera, lens)
        return kept[2]


def _painted(shot: Shot) -> Shot:
    request, frame = shot.request, shot.frame
    if shot.reference:
        shot = replace(shot, shown_reference=overlay.for_display(shot.reference))
    if not (frame and shot.test):
        return shot
    shown, limits = overlay.for_display(shot.test), shot.limits
    if request.layer == "heatmap" and shot.score:
        scale, distortion = request.metric.scale, shot.score.distortion
        limits = overlay.map_limits(scale, distortion) if request.auto_range else scale.limits
        shown = overlay.heatmap(shown, distortion, scale, limits)
    elif request.layer == "difference" and shot.reference and not shot.notice:
        shown = overlay.difference(shot.reference, shot.test)
    elif request.layer == "depth" and frame.depth is not None:
        shown, limits = overlay.depth(frame.depth)
    elif request.layer == "alpha" and frame.alpha is not None:
        shown = overlay.grey(frame.alpha)
    elif request.layer in ("depth", "alpha"):
        return replace(shot, shown=shown, notice=f"This picture has no {request.layer}.")
    else:
        return replace(shot, shown=shown)
    return replace(shot, shown=shown, layer=request.layer, limits=limits)
