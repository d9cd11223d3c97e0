"""The pixels that are scored and shown: drawn or decoded, fitted, clamped and rounded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ...core.color import apply_fit, fit_moments, solve_fit
from ...core.comparison import Comparison, Entry
from ...core.display import DisplayProfile
from ...core.errors import PlenoscopeError
from ...core.frame import Frame
from ...core.image import Image
from ...core.masks import Masks
from ...core.metrics.library.pictures import blacked_out
from ...core.metrics.sheet import black_views
from ...core.parallel import stream
from ...core.progress import Progress
from ..engine import Engine
from ..export import protect_inputs
from .witnesses import Witnesses

COLOR_FITS = ("none", "global", "view")

Fit = np.ndarray | str  # a (4, 3) matrix, or why none could be made


@dataclass(frozen=True)
class Options:
    mask: Path | None = None
    color_fit: str = "none"
    display: DisplayProfile | None = None  # for the metrics that model one

    def __post_init__(self) -> None:
        if self.color_fit not in COLOR_FITS:
            choices = ", ".join(COLOR_FITS)
            raise PlenoscopeError(f"There is no colour fit {self.color_fit!r}. Use {choices}.")

    def __str__(self) -> str:
        """The words that go beside every score made with these options; empty for none."""
        fits = {"global": ["global colour fit"], "view": ["colour fit per view"]}
        return ", ".join(["masked"] * bool(self.mask) + fits.get(self.color_fit, []))


class Pixels:
    """Thread-safe."""

    def __init__(self, comparison: Comparison, engine: Engine, options: Options) -> None:
        is_moved = comparison.at_photos is not comparison
        if is_moved and (
            options.mask or (options.color_fit != "none" and not comparison.reference)
        ):
            raise PlenoscopeError(
                "Masks and colour fits need the photos' own cameras. Leave out --path."
            )
        if options.color_fit != "none" and not comparison.reference:
            raise PlenoscopeError("A colour fit needs a reference. Add --ref REFERENCE.")
        self.comparison, self.engine, self.options = comparison, engine, options
        self.masks = Masks(Path(options.mask), comparison) if options.mask else None
        self.fits: dict[int, Fit] = {}  # the global ones, by test
        self.witnesses = Witnesses(self)

    @property
    def is_ready(self) -> bool:
        """False while a global colour fit is still to be made."""
        return self.options.color_fit != "global" or bool(self.fits)

    def protect(self, out: Path) -> None:
        """Refuses to write over a scene or a mask."""
        scenes = [entry.scene for entry in self.comparison.entries]
        protect_inputs(out, scenes, self.masks.files if self.masks else ())

    def frame(self, entry: Entry, view: int, keep: bool = True) -> Frame:
        if entry.pictures:
            return Frame(entry.pictures[view].image(keep))
        return self.engine.render(entry.scene, self.comparison.cameras[view])

    def mask(self, view: int | None) -> np.ndarray | None:
        return self.masks[view] if self.masks and view is not None else None

    def reference(self, view: int, keep: bool = False) -> Image | None:
        if not (entry := self.comparison.reference):
            return None
        frame = self.frame(entry, view, keep)
        return frame.stored or frame.quantised(entry.peak)

    def black_on_grid(self) -> np.ndarray:
        """(views,) bool. It reads every reference, since they are black only beside the others."""
        if self.comparison.grid is None or not self.comparison.reference:
            return np.zeros(len(self.comparison), bool)
        references = stream(partial(self.reference, keep=True), range(len(self.comparison)))
        return black_views(np.array([own.level() for own in references if own]), on_grid=True)

    def prepared(
        self, test: int, frame: Frame, reference: Image | None, mask: np.ndarray | None
    ) -> Image:
        """A test's frame, fitted and at the reference's bit depth."""
        fit = self.fit(test, frame, reference, mask)
        frame = frame if fit is None else Frame(apply_fit(fit, frame.rgb))
        return frame.quantised(reference.peak if reference else self.comparison.tests[test].peak)

    def fit(
        self, test: int, frame: Frame, reference: Image | None, mask: np.ndarray | None
    ) -> np.ndarray | None:
        if isinstance(fit := self.fits.get(test), str):
            raise PlenoscopeError(fit)
        if self.options.color_fit == "view" and reference:
            return solve_fit(fit_moments(frame.rgb, reference.to_float(), mask))
        return fit

    def clip(self, test: int) -> Iterator[tuple[Image, Image]]:
        """The reference and the test as they play, both black outside any mask."""
        playback, entry = self.comparison.playback, self.comparison.tests[test]
        assert playback

        def pair(view: int) -> tuple[Image, Image]:
            reference, mask = self.reference(view), self.mask(view)
            assert reference
            image = self.prepared(test, self.frame(entry, view, keep=False), reference, mask)
            size = playback.size or image.size
            return blacked_out(reference, mask).middle(size), blacked_out(image, mask).middle(size)

        return stream(pair, playback.views, workers=2)

    def global_fits(self, tests: Sequence[int], progress: Progress) -> dict[int, Fit]:
        comparison, faults = self.comparison, {}

        def moments(view: int) -> tuple[float, np.ndarray]:
            reference, mask = self.reference(view), self.mask(view)
            assert reference
            target, sums = reference.to_float(), np.zeros((len(tests), 4, 7))
            for i, test in enumerate(tests):
                try:
                    frame = self.frame(comparison.tests[test], view, keep=False)
                    sums[i] = fit_moments(frame.rgb, target, mask)
                except PlenoscopeError as error:
                    faults[test] = str(error)
            return reference.level(), sums

        found = []
        for result in stream(moments, range(len(comparison))):
            found.append(result)
            progress("Fitting colours", len(found), len(comparison))
        levels, sums = map(np.array, zip(*found, strict=True))
        lit = ~black_views(levels, comparison.grid is not None)
        return dict(zip(tests, map(solve_fit, sums[lit].sum(axis=0)), strict=True)) | faults
