"""Names the two usual causes of a heatmap that is hot everywhere, which hide the real faults."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from ...core.color import apply_fit, fit_moments, solve_fit
from ...core.image import Image
from ...render.scoring import Options
from ...render.shots import Shot
from .workers import Worker
from .workspace import Workspace

_SAMPLES = 100  # along the longer side
_MUCH_EMPTY = 0.25
_MUCH_GAIN = 3  # dB


class Hints(QObject):
    """Each comes from a test's first picture, so that it stays put while the camera moves."""

    found = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.by_test: dict[int, str] = {}
        self.worker = Worker("hints", workspace.failed.emit)
        self._workspace = workspace
        self._outdated: Shot | None = None  # still on screen, but made with other options
        workspace.opened.connect(self._forget)
        workspace.frames.arrived.connect(self._look)

    def _forget(self) -> None:
        self.worker.drop()
        self.by_test, self._outdated = {}, self._workspace.shot

    def _look(self) -> None:
        shot, options = self._workspace.shot, self._workspace.options
        if not shot or shot is self._outdated or shot.request.test in self.by_test:
            return
        if shot.request.is_stored and not shot.notice:
            test = shot.request.test
            self.worker.submit(lambda job: job.post(self._keep, test, _hint(shot, options)))

    def _keep(self, test: int, hint: str) -> None:
        self.by_test[test] = hint
        self.found.emit()


def _hint(shot: Shot, options: Options) -> str:
    if not (shot.test and shot.reference and shot.frame):
        return ""
    some = (slice(None, None, max(1, max(shot.size) // _SAMPLES)),) * 2
    ours, theirs = (
        Image(own.samples[some].copy(), own.peak).to_float() for own in (shot.test, shot.reference)
    )
    if shot.mask is None and shot.frame.alpha is not None:
        empty = np.mean((shot.frame.alpha[some] < 0.05) & (theirs.max(axis=2) > 0.1))
        if empty > _MUCH_EMPTY:
            return f"The test leaves {empty:.0%} of the picture empty. Masks leave that out."
    inside = np.ones(ours.shape[:2], bool) if shot.mask is None else shot.mask[some].copy()
    if options.color_fit != "none" or inside.sum() < _SAMPLES:
        return ""
    fitted = apply_fit(solve_fit(fit_moments(ours, theirs, inside)), ours)
    before, after = (np.mean((own - theirs)[inside] ** 2) + 1e-5 for own in (ours, fitted))
    if (gain := 10 * np.log10(before / after)) > _MUCH_GAIN:
        return f"The colours differ throughout. A colour fit would gain {gain:.0f} dB or so."
    return ""
