"""What is asked of one viewpoint, and what is made of it."""

from dataclasses import dataclass

import numpy as np

from ...core.camera import Camera
from ...core.frame import Frame
from ...core.image import Image
from ...core.metrics import METRICS, Metric, Score
from ...core.metrics.regions import Box
from ...core.rays import PINHOLE, Lens
from .. import overlay
from ..marks import Marks

CROSS = METRICS["cross-warp"]  # its heatmap shows where there is no reference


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

    def measures_as(self, other: Request) -> bool:
        """Whether both ask one metric about the same pixels."""
        mine, theirs = ((r.test, r.metric, r.view, r.lens, r.draft) for r in (self, other))
        cameras = self.camera and other.camera and self.camera.matches(other.camera)
        return mine == theirs and (self.view is not None or bool(cameras))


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
