"""A shot: the pictures, score and overlay of one viewpoint, made together so none can be stale."""

import time
from dataclasses import dataclass, replace

import numpy as np

from ..core.camera import Camera
from ..core.comparison import Entry
from ..core.errors import PlenoscopeError
from ..core.frame import Frame
from ..core.image import Image
from ..core.light_field import LightField
from ..core.metrics import METRICS, Metric, Score
from ..core.metrics.apart import Terms
from ..core.metrics.regions import Box, worst_region
from ..core.metrics.sheet import Cell, ViewScores
from ..core.rays import PINHOLE, Lens
from ..core.splats import Splats
from . import overlay
from .scoring import Scorer
from .scoring.tasks import Answer, facts_of, measured

STAND_IN = METRICS["ssim"]  # its heatmap shows where a metric has none, or none yet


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

    def measures_as(self, other: "Request") -> bool:
        """Whether both ask one metric about the same pixels."""
        mine, theirs = ((r.test, r.metric, r.view, r.lens, r.draft) for r in (self, other))
        cameras = self.camera and other.camera and self.camera.matches(other.camera)
        return mine == theirs and (self.view is not None or bool(cameras))

    def exact(self) -> "Request":
        return replace(self, draft=None)


@dataclass(frozen=True)
class Shot:
    request: Request
    size: tuple[int, int]  # at full resolution, whatever a draft's own
    frame: Frame | None  # the test's, as the engine drew it
    test: Image | None  # as scored
    reference: Image | None
    mask: np.ndarray | None = None
    notice: str = ""  # why something is missing
    score: Score | None = None
    is_pending: bool = False  # whether a slow metric has yet to measure it
    heat: Metric | None = None  # whose map `distortion` is
    distortion: np.ndarray | None = None
    box: Box | None = None
    layer: str = "picture"  # what `shown` really holds
    limits: overlay.Limits = (0, 1)  # of the heatmap or the depth
    shown: np.ndarray | None = None  # (H, W, 3) uint8
    shown_reference: np.ndarray | None = None
    seconds: float = 0


class Photographer:
    """Thread-safe. It keeps the last viewpoint's work, so that switching tests is instant."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self._kept: dict[Entry, tuple[Camera, Lens, Frame]] = {}
        self._slow: dict[int, tuple[Request, Score]] = {}  # by test

    def shoot(self, request: Request) -> Shot:
        """It never waits for a slow metric; the shot is then pending."""
        started = time.perf_counter()
        shot = _painted(self._scored(self._pictures(request)))
        return replace(shot, seconds=time.perf_counter() - started)

    def finish(self, request: Request, terms: Terms = Terms()) -> Shot:  # noqa: B008
        """Waits for a slow metric."""
        if (shot := self.shoot(request)).is_pending:
            self.measure(shot, terms)
            return self.shoot(request)
        return shot

    def measure(self, shot: Shot, terms: Terms) -> None:
        """Makes the score that a pending shot lacks, for the next shot of its viewpoint."""
        request, scorer = shot.request, self.scorer
        metric, test, view = request.metric, request.test, request.view
        assert shot.test
        scorer.prepare(metric, terms)
        stored = view is not None and request.is_stored and scorer.keys.pair(test, view)
        if not (score := self._recalled(request)):
            mask = scorer.pixels.mask(view)
            score = measured(metric, scorer.pixels, (shot.reference, shot.test, mask), terms)
            if stored and view is not None:
                cells = {metric.name: Cell(score.value, score.note)}
                maps = {} if score.distortion is None else {metric.name: score.distortion}
                facts = facts_of(shot.reference, shot.test, mask)
                scorer.keep(Answer(ViewScores(view, test, *facts, cells), maps))
        self.settle(request, score)

    def settle(self, request: Request, score: Score) -> None:
        self._slow[request.test] = request, score

    def forget_scores(self) -> None:
        self._slow = {}

    def _pictures(self, request: Request) -> Shot:
        pixels = self.scorer.pixels
        test, other = pixels.comparison.tests[request.test], pixels.comparison.reference
        frame = self._frame(test, request)
        theirs = self._frame(other, request) if other else None
        reference = theirs.stored or theirs.quantised(other.peak) if other and theirs else None
        notice = ""
        if not frame:
            notice = f"{test.name} has no picture at this viewpoint. The arrow keys go to one."
        elif other and not reference and request.metric.needs.reference:
            notice = "No reference at this viewpoint. The arrow keys go to a photo."
        elif other and request.lens.aperture and type(test.scene) is not type(other.scene):
            notice = "Only light fields have an aperture. Close it to compare."
        elif not pixels.is_ready:
            notice = "Fitting colours…"
        elif pixels.masks and request.view is None:
            notice = "No mask at this viewpoint, so no score. The arrow keys go to a stored view."
        mask = pixels.mask(request.view)
        image = pixels.prepared(request.test, frame, reference, mask) if frame else None
        either = request.camera or image or reference
        assert either is not None  # a view with no camera is a stored one
        return Shot(request, either.size, frame, image, reference, mask, notice)

    def _scored(self, shot: Shot) -> Shot:
        request, metric, image = shot.request, shot.request.metric, shot.test
        if shot.notice or not image or not self.scorer.can_score(metric):
            return shot
        if request.draft and request.layer != "heatmap":
            return shot
        pictures, display = (shot.reference, image, shot.mask), self.scorer.options.display
        score = self._recalled(request) if metric.slow else metric(*pictures, display)
        heat, distortion = metric, score.distortion if score and metric.map else None
        if distortion is None and shot.reference and (request.layer == "heatmap" or request.boxed):
            heat, distortion = STAND_IN, STAND_IN(*pictures).distortion
        if distortion is None:
            return replace(shot, score=score, is_pending=not (score or request.draft))
        if distortion.shape != image.samples.shape[:2]:
            raise PlenoscopeError(
                f"The map of {metric.name} has not the picture's size. Repair it."
            )
        return replace(
            shot,
            score=score,
            is_pending=not (score or request.draft),
            heat=heat,
            distortion=distortion,
            box=worst_region(distortion) if request.boxed else None,
        )

    def _recalled(self, request: Request) -> Score | None:
        kept = self._slow.get(request.test)
        own = kept[1] if kept and kept[0].measures_as(request) else None
        if (own and not own.note) or request.view is None or not request.is_stored:
            return own
        # One that was stopped or that failed may have been measured since.
        return self.scorer.recall(request.metric, request.test, request.view) or own

    def _frame(self, entry: Entry, request: Request) -> Frame | None:
        scene, view, lens, engine = entry.scene, request.view, request.lens, self.scorer.engine
        is_field = isinstance(scene, LightField) and self.scorer.comparison.field is not None
        if view is not None and entry.pictures and not (is_field and lens.aperture):
            return self.scorer.pixels.frame(entry, view)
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
    if request.layer == "heatmap" and shot.heat and shot.distortion is not None:
        scale, distortion = shot.heat.scale, shot.distortion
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
