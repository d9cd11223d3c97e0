"""Scores a comparison's views, from the engine's own frames."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.color import apply_fit, fit_moments, solve_fit
from ..core.comparison import Comparison, Entry
from ..core.errors import PlenoscopeError
from ..core.frame import Frame
from ..core.image import Image
from ..core.masks import Masks
from ..core.metrics import Metric
from ..core.metrics.sheet import ScoreSheet, ViewScores, black_views
from ..core.parallel import stream
from .engine import Engine

COLOR_FITS = ("none", "global", "view")

Progress = Callable[[str, int, int], None]  # what is being done, how much is done, of how much


def no_progress(stage: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Options:
    mask: Path | None = None
    color_fit: str = "none"

    def __post_init__(self) -> None:
        if self.color_fit not in COLOR_FITS:
            choices = ", ".join(COLOR_FITS)
            raise PlenoscopeError(f"There is no colour fit {self.color_fit!r}. Use {choices}.")

    def __str__(self) -> str:
        """The words that go beside every score made with these options; empty for none."""
        fits = {"global": ["global colour fit"], "view": ["colour fit per view"]}
        return ", ".join(["masked"] * bool(self.mask) + fits.get(self.color_fit, []))


class Scorer:
    """Thread-safe. A test is fitted, clamped, rounded to the reference's depth, then scored."""

    def __init__(
        self, comparison: Comparison, engine: Engine, options: Options | None = None
    ) -> None:
        self.comparison = comparison
        self.engine = engine
        self.options = options = options or Options()
        self._masks = Masks(Path(options.mask), comparison) if options.mask else None
        self._fits: list[np.ndarray] | None = None
        self._fitting = threading.Lock()

    def frame(self, entry: Entry, view: int, keep: bool = True) -> Frame:
        if entry.pictures:
            return Frame(entry.pictures[view].image(keep))
        return self.engine.render(entry.scene, self.comparison.cameras[view])

    def mask(self, view: int | None) -> np.ndarray | None:
        return self._masks[view] if self._masks and view is not None else None

    @property
    def is_ready(self) -> bool:
        """False while a global colour fit is still to be made."""
        return self.options.color_fit != "global" or self._fits is not None

    def prepared(
        self, test: int, frame: Frame, reference: Image | None, mask: np.ndarray | None
    ) -> Image:
        """A test's pixels as they are scored and shown."""
        if self.options.color_fit == "global" and self._fits:
            frame = Frame(apply_fit(self._fits[test], frame.rgb))
        elif self.options.color_fit == "view" and reference:
            fit = solve_fit(fit_moments(frame.rgb, reference.to_float(), mask))
            frame = Frame(apply_fit(fit, frame.rgb))
        return frame.quantised(reference.peak if reference else self.comparison.tests[test].peak)

    def fit_colours(self, progress: Progress = no_progress) -> None:
        """Make the global fits, if they are wanted and not made yet."""

        def moments(view: int) -> tuple[float, list[np.ndarray]]:
            reference, mask = self._reference(view), self.mask(view)
            frames = (self.frame(test, view, False) for test in self.comparison.tests)
            target = reference.to_float()
            return reference.level(), [fit_moments(frame.rgb, target, mask) for frame in frames]

        with self._fitting:
            if self.is_ready:
                return
            found = []
            for result in stream(moments, range(len(self.comparison))):
                found.append(result)
                progress("Fitting colours", len(found), len(self.comparison))
            levels, sums = map(np.array, zip(*found, strict=True))
            lit = ~black_views(levels, self.comparison.grid is not None)
            self._fits = [solve_fit(total) for total in sums[lit].sum(axis=0)]

    def new_sheet(self, metrics: Sequence[Metric]) -> ScoreSheet:
        comparison = self.comparison
        return ScoreSheet(
            len(comparison.tests), len(comparison), metrics, comparison.grid is not None
        )

    def scores(
        self, metrics: Sequence[Metric], views: Iterable[int], tests: list[int]
    ) -> Iterator[ViewScores]:
        """The scores of some of the tests, view by view."""

        def score(view: int) -> ViewScores:
            reference, mask = self._reference(view), self.mask(view)
            values, identical = [], []
            for test in tests:
                frame = self.frame(self.comparison.tests[test], view, keep=False)
                image = self.prepared(test, frame, reference, mask)
                values.append([metric(reference, image, mask).value for metric in metrics])
                identical.append(image.equals(reference, mask))
            return ViewScores(view, tests, reference.level(), np.array(values), np.array(identical))

        self.fit_colours()
        return stream(score, views)

    def score_all(self, metrics: Sequence[Metric], progress: Progress = no_progress) -> ScoreSheet:
        self.fit_colours(progress)
        sheet, total = self.new_sheet(metrics), len(self.comparison)
        tests = list(range(len(self.comparison.tests)))
        for done, scores in enumerate(self.scores(metrics, range(total), tests), 1):
            sheet.record(scores)
            progress("Scoring", done, total)
        return sheet

    def _reference(self, view: int) -> Image:
        if not (entry := self.comparison.reference):
            raise PlenoscopeError("There is nothing to score against. Add --ref REFERENCE.")
        frame = self.frame(entry, view, keep=False)
        return frame.stored or frame.quantised(entry.peak)
