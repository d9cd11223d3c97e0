"""Draws and scores a viewpoint."""

import time
from dataclasses import replace

from ...core.camera import Camera
from ...core.comparison import Entry
from ...core.errors import PlenoscopeError
from ...core.frame import Frame
from ...core.image import Image
from ...core.light_field import LightField
from ...core.metrics import METRICS, Metric, Score
from ...core.metrics.apart import Terms
from ...core.metrics.regions import worst_region
from ...core.metrics.sheet import Cell, ViewScores
from ...core.rays import Lens
from ...core.splats import Splats
from ..scoring import Scorer
from ..scoring.tasks import Answer, facts_of, measured
from ..splats.shares import counts
from .layers import painted
from .shot import CROSS, Request, Shot

STAND_IN = METRICS["ssim"]  # its heatmap shows where a metric has none, or none yet


class Photographer:
    """Thread-safe. It keeps the last viewpoint's work, so that switching tests is instant."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self._kept: dict[Entry, tuple[Camera, Lens, Frame]] = {}
        self._slow: dict[int, tuple[Request, Score]] = {}  # by test

    def shoot(self, request: Request) -> Shot:
        """It never waits for a slow metric; the shot is then pending."""
        started = time.perf_counter()
        shot = painted(self._inspected(self.scored(request)))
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
