"""Shares each pixel's squared error among the Gaussians that drew it.

A pixel's error e is the sum of w (colour - reference) over its Gaussians and the black behind
them. So the parts w (colour - reference) · e add up to its squared error. A Gaussian of the right
colour gets none, and one that pulls the pixel towards the reference gets less than none.

A large Gaussian that the picture needs still collects much of an error that is spread evenly. So
its blame is the mean of its part, and of how far the error would fall without it. That alone
would miss a clump of floaters, each of which stands in for the others.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..core.camera import Camera
from ..core.errors import InputError, PlenoscopeError
from ..core.image import Image
from ..core.jit import f32, kernel, u64
from ..core.metrics.regions import Box
from ..core.metrics.sheet import black_views
from ..core.parallel import for_spans, stream
from ..core.progress import Progress, no_progress
from ..core.splats import Splats
from .engine import Engine
from .scoring import Options, Scorer
from .splats.projection import DEPTH, RED
from .splats.shares import UNCOUNTED, faults, weights


@dataclass(frozen=True)
class Blame:
    parts: np.ndarray  # (N,) each Gaussian's part of `error`
    gains: np.ndarray  # (N,) how far `error` would fall if it alone were hidden
    views: np.ndarray  # (N,) the view in which it has the most; -1 if it has none in any
    errors: np.ndarray  # (views,) mean squared errors, with white at 1; NaN if a view is left out
    options: Options

    @property
    def error(self) -> float:
        return float(np.nanmean(self.errors))

    @cached_property
    def values(self) -> np.ndarray:
        return (self.parts + self.gains) / 2

    @property
    def order(self) -> np.ndarray:
        """(N,) rows, highest first."""
        return np.argsort(-self.values, kind="stable")

    def part_of(self, rows: np.ndarray) -> float:
        """Their share of the error."""
        return float(self.parts[rows].sum() / (self.error or 1))

    @property
    def shares(self) -> np.ndarray:
        return self.values / (self.error or 1)


def blame(scorer: Scorer, test: int = 0, progress: Progress = no_progress) -> Blame:
    """Over all views, with the scorer's masks and colour fit. The `cpu` rasteriser draws them."""
    comparison, pixels = scorer.comparison, scorer.pixels
    splats = checked_splats(scorer, test, "blame")
    scorer.fit_colours(progress)

    def judge(view: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        reference, mask = pixels.reference(view), pixels.mask(view)
        assert reference
        if comparison.grid is None and black_views(np.array([reference.level()]), False)[0]:
            return np.empty(0, int), np.empty(0), np.empty(0), np.nan
        mask = np.ones(reference.samples.shape[:2], bool) if mask is None else mask
        with scorer.engine.drawing(splats, comparison.cameras[view]) as drawing:
            frame = drawing.frame()
            rgb, offset = frame.rgb, np.zeros(3, f32)
            if (fit := pixels.fit(test, frame, reference, mask)) is not None:
                matrix, offset, used = fit[:3].astype(f32), fit[3].astype(f32), drawing.used
                drawing.ellipses[used, RED:DEPTH] = drawing.ellipses[used, RED:DEPTH] @ matrix
                rgb = cv2.transform(rgb, matrix.T)
            planes, error = _planes(rgb, reference, mask, offset)
            rows, parts, gains = faults(drawing, planes)
        share = 1 / count if (count := 3 * np.count_nonzero(mask)) else 0
        return rows, parts * share, gains * share, error * share if count else np.nan

    parts, gains, most = np.zeros((3, len(splats)))
    views, errors = np.full(len(splats), -1), np.full(len(comparison), np.nan)
    lit = np.flatnonzero(~pixels.black_on_grid()).tolist()
    for done, (rows, own, gain, error) in enumerate(stream(judge, lit, workers=2)):
        errors[lit[done]] = error
        parts[rows] += own
        gains[rows] += gain
        worse = own > most[rows]
        most[rows[worse]], views[rows[worse]] = own[worse], lit[done]
        progress("Sharing the error", done + 1, len(lit))
    if not (counted := np.isfinite(errors).sum()):
        raise PlenoscopeError("Every view is black or masked away. Check the reference and masks.")
    return Blame(parts / counted, gains / counted, views, errors, scorer.options)


def checked_splats(scorer: Scorer, test: int, job: str) -> Splats:
    """The test, if it is splats that have a reference and lie in its frame."""
    splats = scorer.comparison.tests[test].scene
    if not isinstance(splats, Splats):
        raise InputError(splats.path, f"is not Gaussian splats, which {job} needs. Give those.")
    if not scorer.comparison.reference:
        raise PlenoscopeError(f"{job} needs a reference. Add --ref REFERENCE.")
    if fault := scorer.misfit(test):
        raise PlenoscopeError(fault)
    return splats


def picked(
    engine: Engine, splats: Splats, camera: Camera, box: Box
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of the Gaussians in a box, and the share of it that each draws; largest first.

    One that mostly lies outside must draw a fiftieth of the box, or any of a single pixel.
    """
    mask = np.zeros((camera.height, camera.width), bool)
    mask[box.y : box.y + box.height, box.x : box.x + box.width] = True
    with engine.drawing(splats, camera) as drawing:
        rows, inside, whole = weights(drawing, mask)
    area = box.width * box.height
    kept = np.flatnonzero(inside > np.minimum(whole / 2, (area - 1) / 50))
    kept = kept[np.argsort(-inside[kept], kind="stable")]
    return rows[kept].astype(int), inside[kept] / area


def _planes(
    rgb: np.ndarray, reference: Image, mask: np.ndarray, offset: np.ndarray
) -> tuple[np.ndarray, float]:
    """What `faults` takes, and the sum of the squared errors. `offset` is a colour fit's."""
    planes, samples = np.empty((*mask.shape, 7), f32), reference.rows()

    def strip(a: int, b: int) -> float:
        own = rgb[a:b].reshape(-1), samples[a:b].reshape(-1), mask[a:b].reshape(-1)
        return _fill(*own, f32(1 / reference.peak), offset, planes[a:b].reshape(-1))

    return planes, sum(for_spans(len(mask), 128, strip))


@kernel
def _fill(
    rgb: np.ndarray,
    samples: np.ndarray,
    mask: np.ndarray,
    unit: float,
    offset: np.ndarray,
    out: np.ndarray,
) -> float:
    total = 0.0
    for i in range(u64(len(mask))):
        due = squares = f32(0)
        for channel in range(u64(3)):
            own, at = rgb[u64(3) * i + channel], u64(7) * i + channel
            shown = min(max(own + offset[channel], f32(0)), f32(1))
            error = shown - samples[u64(3) * i + channel] * unit
            out[at], out[at + u64(3)] = own, error
            # The reference, moved as far as the clamp and the offset moved the pixel.
            due, squares = due + (own - error) * error, squares + error * error
        out[u64(7) * i + u64(6)] = due if mask[i] else f32(UNCOUNTED)
        total += squares if mask[i] else f32(0)
    return total
