"""What a live session and its replay share: loading a trial's pictures, and putting them up."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter

from ...core.errors import PlenoscopeError
from ...core.study.methods import REFERENCE
from ...core.study.records import Trial
from ...core.study.settings import Study
from ...render.study.loader import Loader
from ...render.study.survey import Survey
from .feed import Feed, Pictures
from .layout import Layout
from .screen import Act, Screen

_MARGIN = 1.25  # on the slowest drawing that was measured


def layout_for(study: Study, size: tuple[int, int]) -> Layout:
    return Layout(*size, study.screen.gap, study.screen.surround, study.method == "dsis")


class Projection(Act):
    def __init__(self, screen: Screen, survey: Survey) -> None:
        super().__init__(screen)
        self.study, self._survey = survey.file.study, survey
        self._drawer = ThreadPoolExecutor(1, "plenoscope-draw")

    @cached_property
    def loader(self) -> Loader:
        """Not before the screen's first paint, when its bit depth becomes known."""
        return Loader(self._survey, self.screen.output)

    @property
    def layout(self) -> Layout:
        return layout_for(self.study, self.screen.pixels)

    def places(self, trial: Trial) -> list[QRect]:
        size = self._survey.catalogue[trial.scene].routes[trial.mode].size
        return self.layout.pictures(size, len(trial.shown))

    def feed_for(self, trial: Trial) -> Feed | None:
        """None while it loads."""
        route = self._survey.catalogue[trial.scene].routes[trial.mode]
        latency = _MARGIN * self._survey.slowest_draw[0] if route.free else None
        reels = self.loader.reels(trial)
        return Feed(reels, self._drawer, latency) if reels else None

    def put_up(self, painter: QPainter, trial: Trial, pictures: Pictures) -> None:
        height, width = pictures.sides[0].shape
        if not self.layout.fits((width, height), len(trial.shown)):
            raise PlenoscopeError("The pictures do not fit this screen, and are never shrunk.")
        for place, name, side in zip(self.places(trial), trial.shown, pictures.sides, strict=True):
            self.screen.draw(painter, place.topLeft(), side)
            if trial.task == "dsis" and name == REFERENCE:
                self.layout.caption(painter, place, self.study.text.reference)

    def close(self) -> None:
        self.loader.close()
        self._drawer.shutdown()
