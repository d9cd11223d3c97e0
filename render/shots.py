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
from ..core.metrics import METRICS, Metric, Scale, Score
from ..core.metrics.apart import Terms
from ..core.metrics.regions import Box, worst_region
from ..core.metrics.sheet import Cell, ViewScores
from ..core.rays import PINHOLE, Lens
from ..core.splats import Splats
from . import overlay
from .marks import DECADES, Marks
from .scoring import Scorer
from .scoring.tasks import Answer, facts_of, measured
from .splats.shares import counts

STAND_IN = METRICS["ssim"]  # its heatmap shows where a metric has none, or none yet
CROSS = METRICS["cross-warp"]  # and this one's where there is no reference
_COUNTS = Scale.linear(0, 200, 0)  # Gaussians in a pixel
_HEAT = Scale.linear(0, 1)


@dataclass(frozen=True)
class Request:
    test: int
    metric: Metric
    view: int | None  # a stored view, or None for `camera`
    camera: Camera | None = None
    lens: Lens = PINHOLE
    layer: str = "picture"  # or heatmap, difference, depth, alpha, count, blame
    auto_range: bool = False
    boxed: bool = False
    draft: float | None = None  # the share of the resolution, for a camera on the move
    marks: Marks | None = None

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
    counts: np.ndarray | None = None  # of each pixel's Gaussians, if that layer is asked for
    marked: np.ndarray | None = None  # (H, W, 3) the request's marks, as drawn
    box: Box | None = None
    layer: str = "picture"  # what `shown` really holds
    limits: overlay.Limits = (0, 1)  # of the heatmap or the depth
    shown: np.ndarray | None = None  # (H, W, 3) uint8
    shown_reference: np.ndarray | None = None
    seconds: float = 0

    @property
    def judge(self) -> Metric:
        """The metric of `score`: the one asked for, unless that lacks its reference here."""
        metric = self.request.metric
        return CROSS if self.heat is CROSS and metric.needs.reference else metric


class Photographer:
    """Thread-safe. It keeps the last viewpoint's work, so that switching tests is instant."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self._kept: dict[Entry, tuple[Camera, Lens, Frame]] = {}
        self._slow: dict[int, tuple[Request, Score]] = {}  # by test

    def shoot(self, request: Request) -> Shot:
        """It never waits for a slow metric; the shot is then pending."""
        started = time.perf_counter()
        shot = _painted(self._inspected(self.scored(request)))
        return replace(shot, seconds=time.perf_counter() - started)

    def scored(self, request: Request) -> Shot:
        """With nothing painted to show."""
        return self._scored(self._pictures(request))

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
            mask, score = shot.mask, self._measured(metric, shot, terms)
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
        notice, crossed = "", self._is_crossed(request, reference)
        if not frame:
            notice = f"{test.name} has no picture at this viewpoint. The arrow keys go to one."
        elif other and not reference and request.metric.needs.reference and not crossed:
            notice = "No reference at this viewpoint. The arrow keys go to a photo."
        elif other and request.lens.aperture and type(test.scene) is not type(other.scene):
            notice = "Only light fields have an aperture. Close it to compare."
        elif not pixels.is_ready:
            notice = "Fitting colours…"
        elif pixels.masks and request.view is None and not (crossed or request.metric.needs.photos):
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
        crossed = self._is_crossed(request, shot.reference)
        metric = CROSS if crossed and metric.needs.reference else metric
        score = self._recalled(request) if metric.slow else self._measured(metric, shot)
        heat, distortion = metric, score.distortion if score and metric.map else None
        wanted = request.layer == "heatmap" or request.boxed
        if distortion is None and wanted and (shot.reference or crossed):
            heat = CROSS if crossed else STAND_IN
            distortion = self._measured(heat, shot).distortion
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

    def _is_crossed(self, request: Request, reference: Image | None) -> bool:
        """Whether a heatmap is wanted where only the photos around can give one."""
        is_splats = isinstance(self.scorer.comparison.tests[request.test].scene, Splats)
        wanted = request.layer == "heatmap" and not reference
        return wanted and is_splats and self.scorer.comparison.has_photos

    def _measured(self, metric: Metric, shot: Shot, terms: Terms = Terms()) -> Score:  # noqa: B008
        assert shot.test and shot.frame
        source = shot.request.test, self._camera(shot.request), shot.frame
        return measured(
            metric, self.scorer.pixels, (shot.reference, shot.test, shot.mask), source, terms
        )

    def _camera(self, request: Request) -> Camera | None:
        cameras = self.scorer.comparison.cameras
        return cameras[request.view] if cameras and request.view is not None else request.camera

    def _inspected(self, shot: Shot) -> Shot:
        request, engine = shot.request, self.scorer.engine
        splats, marks = self.scorer.comparison.tests[request.test].scene, request.marks
        if not (isinstance(splats, Splats) and shot.frame and (camera := self._camera(request))):
            return shot
        camera = camera.resized(*shot.frame.size)
        if request.layer == "count":
            with engine.drawing(splats, camera) as drawing:
                shot = replace(shot, counts=counts(drawing))
        if marks and (request.layer == "blame" or marks.selected is not None):
            shot = replace(shot, marked=engine.render(marks.painted, camera).rgb)
        return shot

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
        camera = self._camera(request)
        assert camera is not None
        if request.draft:
            # Thinned splats would show faults that are not there.
            rough = is_field or request.layer not in ("heatmap", "difference")
            return engine.render(scene, camera.scaled(request.draft), lens, draft=rough)
        kept = self._kept.get(entry)
        if not (kept and kept[0].matches(camera) and kept[1] == lens):
            kept = self._kept[entry] = camera, lens, engine.render(scene, camera, lens)
        return kept[2]


def _painted(shot: Shot) -> Shot:
    frame = shot.frame
    if shot.reference:
        shot = replace(shot, shown_reference=overlay.for_display(shot.reference))
    if not (frame and shot.test):
        return shot
    shot = _layered(replace(shot, shown=overlay.for_display(shot.test)), frame)
    if shot.shown is not None and shot.marked is not None and shot.marked[..., 1].any():
        return replace(shot, shown=overlay.highlighted(shot.shown, shot.marked[..., 1]))
    return shot


def _layered(shot: Shot, frame: Frame) -> Shot:
    request, shown, limits = shot.request, shot.shown, shot.limits
    assert shown is not None and shot.test
    if request.layer == "heatmap" and shot.heat and shot.distortion is not None:
        scale, distortion = shot.heat.scale, shot.distortion
        limits = overlay.map_limits(scale, distortion) if request.auto_range else scale.limits
        shown = overlay.heatmap(shown, distortion, scale, limits)
        if shot.heat.needs.depth:
            overlay.hatch(shown, np.isnan(distortion) & (True if shot.mask is None else shot.mask))
    elif request.layer == "difference" and shot.reference and not shot.notice:
        shown = overlay.difference(shot.reference, shot.test)
    elif request.layer == "depth" and frame.depth is not None:
        shown, limits = overlay.depth(frame.depth)
    elif request.layer == "alpha" and frame.alpha is not None:
        shown = overlay.grey(frame.alpha)
    elif request.layer == "count" and shot.counts is not None:
        limits = (0, max(2, float(shot.counts.max()))) if request.auto_range else _COUNTS.limits
        shown = overlay.heatmap(shown, shot.counts, _COUNTS, limits)
    elif request.layer == "blame" and request.marks and request.marks.shares is not None:
        assert shot.marked is not None
        shown = overlay.heatmap(shown, shot.marked[..., 0].copy(), _HEAT, _HEAT.limits)
        limits = request.marks.top / 10**DECADES, request.marks.top
    elif request.layer in ("depth", "alpha"):
        return replace(shot, notice=f"This picture has no {request.layer}.")
    elif request.layer == "count":
        return replace(shot, notice="This picture is not made of Gaussians.")
    else:
        return shot
    return replace(shot, shown=shown, layer=request.layer, limits=limits)
